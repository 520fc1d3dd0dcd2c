# One extension module for each .pyx in engine/kernels, installed below KERNELS_PYTHON_DIR.
# The package's build includes this folder. On its own it needs no ROS, and builds them in the checkout:
#   cmake -S cmake/kernels -B build/kernels -DCMAKE_INSTALL_PREFIX=. && cmake --build build/kernels --target install
cmake_minimum_required(VERSION 3.18)
project(ssr_tracking_kernels C)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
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

set(package ssr_tracking_ros/engine/kernels)
get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}/../../${package}" ABSOLUTE)
if(NOT DEFINED KERNELS_PYTHON_DIR)
  set(KERNELS_PYTHON_DIR .)
endif()
file(GLOB modules CONFIGURE_DEPENDS "${folder}/*.pyx")
file(GLOB headers CONFIGURE_DEPENDS "${folder}/*.pxd" "${folder}/*.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules} ${headers})

# A module is rebuilt when the contents of its sources change, whatever their dates.
set(shared "${cython_version} ${directives}\n")
foreach(header IN LISTS headers)
  file(SHA256 "${header}" hash)
  string(APPEND shared "${hash}\n")
endforeach()
set(record "${shared}")

foreach(module IN LISTS modules)
  get_filename_component(name "${module}" NAME_WE)
  file(SHA256 "${module}" hash)
  string(APPEND record "${hash}\n")
  file(CONFIGURE OUTPUT ${name}.inputs CONTENT "${shared}${hash}\n")
  add_custom_command(OUTPUT ${name}.c
    COMMAND "${CMAKE_COMMAND}" -E rm -f ${name}.c
    COMMAND "${Python3_EXECUTABLE}" ${cython} -X ${directives} "${module}" -o "${CMAKE_CURRENT_BINARY_DIR}/${name}.c"
    DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/${name}.inputs"
    VERBATIM)
  Python3_add_library(kernel_${name} MODULE WITH_SOABI ${name}.c)
  set_target_properties(kernel_${name} PROPERTIES OUTPUT_NAME ${name})
  target_include_directories(kernel_${name} PRIVATE "${folder}")
  target_compile_options(kernel_${name} PRIVATE ${options})
  target_link_libraries(kernel_${name} PRIVATE m)
  install(TARGETS kernel_${name} LIBRARY DESTINATION ${KERNELS_PYTHON_DIR}/${package})
  list(APPEND targets kernel_${name})
endforeach()

# The package refuses to import if its sources are not those in this record, which is written last.
file(CONFIGURE OUTPUT record.txt CONTENT "${record}")
add_custom_target(kernels ALL COMMAND "${CMAKE_COMMAND}" -E copy record.txt built_from.txt VERBATIM)
add_dependencies(kernels ${targets})
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/built_from.txt" DESTINATION ${KERNELS_PYTHON_DIR}/${package})
