string agent

# What it does itself, and which group activity it takes part in.
Activity individual
Activity group
