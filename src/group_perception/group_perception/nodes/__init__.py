"""Thin ROS 2 nodes: convert a message, call the pipeline, publish."""
