"""Skeleton layouts, networks, the model file and inference. Nothing here imports ROS."""
