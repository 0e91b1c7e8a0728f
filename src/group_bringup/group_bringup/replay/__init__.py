"""Plays a bag into a running recognition node, with `ros2 bag play`."""
