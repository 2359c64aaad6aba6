"""Pickles that 0.1.0 stored with `by_value` name these classes by this module, so it must stay."""

from .gc import Census, Handles, Path, Step, Usage

__all__ = ["Census", "Handles", "Path", "Step", "Usage"]
