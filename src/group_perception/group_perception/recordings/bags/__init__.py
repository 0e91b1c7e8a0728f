"""Reads ROS 2 bags."""
