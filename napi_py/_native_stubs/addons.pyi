# What `_native` has for native modules.
