# What `_native` has for maps, sets and deep operations.
