"""Type stubs for native modules. Each source of types makes a `model`, which `writer` prints."""
