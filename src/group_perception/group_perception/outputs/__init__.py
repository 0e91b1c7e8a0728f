"""Fills messages, markers and the keepout mask. Nothing here imports ROS."""
