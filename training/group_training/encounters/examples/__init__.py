"""Cuts training examples out of labelled recordings and simulated scenes."""
