"""The commands for Python programs."""
