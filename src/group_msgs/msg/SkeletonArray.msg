# Everyone seen at one instant, in any order. Publish it empty when nobody is in view.
std_msgs/Header header
Skeleton[] skeletons
