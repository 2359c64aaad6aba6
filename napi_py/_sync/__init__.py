"""Channels, locks, promises and waits."""
