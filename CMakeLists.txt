cmake_minimum_required(VERSION 3.18)
project(ssr_tracking_ros)
option(SSR_FOR_PIP "Set by setup.py, which packages the Python code itself" OFF)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Box.msg msg/TargetState.msg msg/TargetStateArray.msg msg/Track.msg msg/TrackArray.msg
  srv/HoldFrame.srv srv/InitTarget.srv srv/RemoveTarget.srv srv/RenameTarget.srv
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs)

ament_get_python_install_dir(python_dir)
set(KERNELS_PYTHON_DIR ${python_dir})
add_subdirectory(cmake/kernels)

if(NOT SSR_FOR_PIP)
  # Not ament_python_install_package(): rosidl has already called it for this name.
  # A checkout may hold kernels from an editable pip install, built from other sources or for another Python.
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_dir}/${PROJECT_NAME}
    PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE PATTERN "*.so" EXCLUDE PATTERN "built_from.txt" EXCLUDE)
  install(PROGRAMS scripts/ssr-tracking scripts/tracker_node DESTINATION bin)
  install(PROGRAMS scripts/ssr-tracking DESTINATION lib/${PROJECT_NAME})
endif()
install(PROGRAMS scripts/tracker_node DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
