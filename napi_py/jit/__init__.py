"""Compiles hot Python functions to native code."""
