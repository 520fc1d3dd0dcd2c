"""The ROS 2 node: it converts, queues and publishes."""
