"""Updates of one field, element or entry that no other thread can come between."""

from . import _native

__all__ = ["add", "compare_exchange"]

add = _native.atomic_add
compare_exchange = _native.atomic_compare_exchange
