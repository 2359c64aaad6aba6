# What `_native` has for the task pool.
