"""Pickles that 0.1.0 stored with `by_value` name this class by this module, so it must stay."""

from ._classes.field_types import SharedFieldType

__all__ = ["SharedFieldType"]
