"""False welcomes on real groups, measured with phantom scenes."""
