"""Reader studies: protocol, assignment, blinding and packages."""
