# Where one group has room for a newcomer. This is geometry, not a welcome.

Group group

# From 0 to 1: the free width of the way to `entry_pose`, as a share of 1.2 m.
# It is less for a way that lies behind the members' backs.
float32 openness

# A place on the ring, or as near to it as people allow, that faces the centre.
# There is none, and `openness` is 0, if every way is blocked.
bool has_entry_pose
geometry_msgs/Pose entry_pose
