# Every standing group at one instant.
std_msgs/Header header
Group[] groups
