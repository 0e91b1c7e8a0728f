# What everyone does in one step of a match.

# Stamp of the step's newest event, or the step's own time if it has none.
std_msgs/Header header

string match

# By name. Empty when nothing is known any more; `reason` says why.
AgentActivity[] agents

# Why activities are unknown, such as "stale input". Otherwise empty.
string reason

string model
string[] individual_classes
string[] group_classes
