"""The labelling page: a local server that plays encounters and keeps their labels."""
