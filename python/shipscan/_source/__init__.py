"""What the source says of a finding: where the member is assigned, whether it is read, and a patch."""
