"""Reads motion-capture files: C3D, TRC and Motive exports."""
