"""A camera on a robot, and the skeleton tracker behind it."""
