# What `_native` has for JSON.
