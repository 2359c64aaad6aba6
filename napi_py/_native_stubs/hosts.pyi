# What `_native` has for embedding hosts.
