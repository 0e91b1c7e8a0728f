# One person, as joints or as a position and a heading.

# The tracker's name for this person.
string id

# Names the joints and their order, such as "coco17".
# "pose" has one joint, the person's position, and takes `yaw`.
string layout

# x, y, z per joint, in the array's frame. NaN where a joint is missing.
float32[] positions

# Layout "pose" only: heading about the frame's z axis, in radians. Empty when unknown.
float32[<=1] yaw
