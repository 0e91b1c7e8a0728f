"""The recognition pipeline, its inputs, and thin ROS 2 nodes (only `nodes` imports ROS)."""

__version__ = "0.4.0"
