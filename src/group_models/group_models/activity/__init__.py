"""The activity models: their sizes, what they read, and how they run. No torch import."""
