# How one standing group treats one newcomer.

uint8 UNKNOWN=0      # No verdict; `reason` says why.
uint8 ACCOMMODATE=1  # The group makes room for the newcomer.
uint8 IGNORE=2       # The group has had the chance to, and does not.

# Stamp of the newest input used, and the frame of all geometry below.
std_msgs/Header header

string group_id
string[] member_ids
string newcomer_id

uint8 behavior

# Smoothed probability of ACCOMMODATE. 0.5 while there is no estimate.
float32 p_accommodate

# Why `behavior` is UNKNOWN, such as "warming up" or "stale input". Otherwise empty.
string reason

# True on an encounter's last message, which is always UNKNOWN.
bool ended

string model

# The ring on which the members stand, on the floor plane. Metres.
geometry_msgs/Point center
float32 radius

# Each member's share in the estimate, in the order of `member_ids`. Empty without an estimate.
float32[] influence

# ACCOMMODATE: a place on the ring, in the gap. IGNORE: a place to wait. Both face the centre.
bool has_approach_pose
geometry_msgs/Pose approach_pose
