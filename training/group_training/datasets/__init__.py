"""Labels, and the files around them."""
