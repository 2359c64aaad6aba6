"""Native modules: loading them, and what passes between them and Python."""
