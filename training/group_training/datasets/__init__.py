"""Labels, the files around them, and splits."""
