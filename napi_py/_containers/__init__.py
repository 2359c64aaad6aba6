"""The shared arrays, maps, sets, buffers and bit vectors."""
