"""What the rest of the package stands on: errors, names and plain objects."""
