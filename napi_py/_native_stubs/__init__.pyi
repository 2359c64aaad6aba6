# The stub of `_native`, by area.
