"""What every part shares: classes and their names, whose code is whose, and the table of rules."""
