"""`shipscan lint`: follows values through source that is never run, from where they are made to their ship points."""
