"""From an exception back to the object that could not be serialized."""
