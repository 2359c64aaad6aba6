"""What the rest of the package stands on: errors, names, plain objects and leak reports."""
