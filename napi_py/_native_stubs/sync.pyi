# What `_native` has for channels, locks and the event loop.
