"""A robot among simulated people who react to it."""
