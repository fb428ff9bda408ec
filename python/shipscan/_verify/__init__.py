"""A real dump and load, in other processes."""
