# What an agent does, on one level.

# The likeliest class. Empty when unknown, or if the model does not answer this level.
string label
float32 probability

# Of every class, in the order of the array's classes for this level.
float32[] probabilities
