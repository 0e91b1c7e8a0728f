"""Reads ROS 2 bags, and writes decisions into them."""
