"""The trackers: arrays in, results out. No ROS, no drawing, and no files but weights."""
