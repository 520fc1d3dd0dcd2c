"""The operator's page: its files, its server and what the two say to each other. No ROS."""
