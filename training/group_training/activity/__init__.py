"""Activity datasets, and the training of individual and group activity models on them."""
