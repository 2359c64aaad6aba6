from ._squares import first

__all__ = ["first"]
