# People who stand together.

# Lasts while members come and go.
string id
string[] member_ids

# The ring on which the members stand, on the floor plane. Metres.
geometry_msgs/Point center
float32 radius
