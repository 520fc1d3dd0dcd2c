# One target in metres, filtered over time. An empty message reads as LOST, with nothing known.

# Values of range_source.
uint8 NONE=0
uint8 DEPTH=1
uint8 HEIGHT=2

string id

# One of Track's values. It is OCCLUDED, whatever the track says, while depth shows that the box is on an occluder,
# and for a while after the last sighting in a fixed frame.
uint8 status

# The detector's class. Empty: no detection has matched this target.
string class_id

# False while LOST, and until a range has been measured. Everything below is then zero.
bool has_estimate

# What gave the range in this image. NONE: the distance is predicted.
uint8 range_source

# In the frame that the header names, in metres and metres a second.
geometry_msgs/Point position
geometry_msgs/Vector3 velocity

# Of (x, y, z, vx, vy, vz), row by row.
float64[36] covariance

# The distance from the camera, and the part of the velocity that points away from it.
float64 range
float64 receding_speed

# The direction of position from the camera's optical axis, in radians, as in Track: left and up are positive.
float64 azimuth
float64 elevation
