"""What a forked child inherits."""
