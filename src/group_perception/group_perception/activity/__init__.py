"""Individual and group activities from a match's events. No ROS import."""
