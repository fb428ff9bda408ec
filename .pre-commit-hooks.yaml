- id: shipscan-lint
  name: shipscan lint
  description: Finds what a Python program cannot ship to its workers, without running it
  entry: shipscan lint --quiet
  language: python
  types_or: [python, jupyter]
  pass_filenames: false  # A change in one file can be a fault at a ship point in another.
