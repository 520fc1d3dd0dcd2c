# One extension module for each .pyx in engine/kernels, installed below KERNELS_PYTHON_DIR.
# The package's build includes this folder. On its own it needs no ROS, and builds them in the checkout:
#   cmake -S cmake/kernels -B build/kernels -DCMAKE_INSTALL_PREFIX=. && cmake --build build/kernels --target install
cmake_minimum_required(VERSION 3.18)
project(ssr_tracking_kernels C)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python3_EXECUTABLE}" -c "import Cython; print(Cython.__version__, end='')"
  OUTPUT_VARIABLE cython_version RESULT_VARIABLE no_cython)
if(no_cython)
  message(FATAL_ERROR "${Python3_EXECUTABLE} has no Cython. Run rosdep install, or apt install cython3.")
endif()

set(directives language_level=3,boundscheck=False,wraparound=False,initializedcheck=False,cdivision=True)
set(cython -m cython)
if(cython_version VERSION_GREATER_EQUAL 3)
  # Ubuntu 22.04's Cython cannot parse `noexcept`, without which Cython 3 takes the GIL after each call of a loop.
  # This directive stands in for it, and the warning level hides a line about that for each function.
  string(APPEND directives ,legacy_implicit_noexcept=True)
  set(cython -c "from Cython.Compiler import Errors, Main\; Errors.LEVEL = 3\; Main.setuptools_main()")
endif()

# Sums may be reordered, so that they vectorise. Not -ffast-math: it would drop the guards against NaN, and
# loading a module linked with it makes the whole process flush denormals. colcon sets no build type, hence -O3.
set(options -O3 -fassociative-math -fno-signed-zeros -fno-trapping-math -fno-math-errno -fvisibility=hidden)
# A function that a new NumPy's headers lack would otherwise fail only on import.
list(APPEND options -Werror=implicit-function-declaration)

set(package ssr_tracking_ros/engine/kernels)
get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}/../../${package}" ABSOLUTE)
if(NOT DEFINED KERNELS_PYTHON_DIR)
  set(KERNELS_PYTHON_DIR .)
endif()
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*.pyx")
file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*.pxd" "${folder}/*.h")

# The modules depend on copies of the sources, whose dates move when the contents change, and only then.
set(copies "${CMAKE_CURRENT_BINARY_DIR}/sources")
file(MAKE_DIRECTORY "${copies}")
list(TRANSFORM modules PREPEND "${copies}/" OUTPUT_VARIABLE module_copies)
list(TRANSFORM headers PREPEND "${copies}/" OUTPUT_VARIABLE header_copies)
add_custom_target(kernel_sources
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${modules} ${headers} "${copies}"
  BYPRODUCTS ${module_copies} ${header_copies}
  WORKING_DIRECTORY "${folder}"
  VERBATIM)

# The package refuses to import if its sources are not those in this record, which is written last.
add_custom_target(kernels ALL
  COMMAND "${CMAKE_COMMAND}" -E sha256sum ${modules} ${headers} > ../built_from.txt
  WORKING_DIRECTORY "${copies}"
  VERBATIM)

foreach(module IN LISTS modules)
  get_filename_component(name "${module}" NAME_WE)
  add_custom_command(OUTPUT ${name}.c
    COMMAND "${CMAKE_COMMAND}" -E rm -f ${name}.c
    COMMAND "${Python3_EXECUTABLE}" ${cython} -X ${directives} "${folder}/${module}"
      -o "${CMAKE_CURRENT_BINARY_DIR}/${name}.c"
    DEPENDS "${copies}/${module}" ${header_copies}
    VERBATIM)
  Python3_add_library(kernel_${name} MODULE WITH_SOABI ${name}.c)
  set_target_properties(kernel_${name} PROPERTIES OUTPUT_NAME ${name})
  target_include_directories(kernel_${name} PRIVATE "${copies}" ${Python3_NumPy_INCLUDE_DIRS})
  target_compile_definitions(kernel_${name} PRIVATE NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION)
  target_compile_options(kernel_${name} PRIVATE ${options})
  target_link_libraries(kernel_${name} PRIVATE m)
  add_dependencies(kernel_${name} kernel_sources)
  add_dependencies(kernels kernel_${name})
  install(TARGETS kernel_${name} LIBRARY DESTINATION ${KERNELS_PYTHON_DIR}/${package})
endforeach()
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/built_from.txt" DESTINATION ${KERNELS_PYTHON_DIR}/${package})
