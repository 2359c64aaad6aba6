"""Sendable objects: one typed heap that every thread and interpreter shares."""
