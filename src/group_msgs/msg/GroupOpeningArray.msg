# The opening of every standing group at one instant.
std_msgs/Header header
GroupOpening[] openings
