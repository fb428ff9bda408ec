"""The walk of an object as a serializer would take it, and the checks on how it will load."""
