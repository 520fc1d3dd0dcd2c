# The targets of the TrackArray with the same stamp, in the same order.

# The image's stamp. The frame is the node's fixed_frame, or else the image's.
std_msgs/Header header

TargetState[] states
