# Fixes who is who. An empty list leaves that role to detection.
string[] member_ids
string[] newcomer_ids
