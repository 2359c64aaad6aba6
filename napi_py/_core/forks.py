"""Lets a module start afresh in the child of a fork, which has none of the other threads."""

import os
from collections.abc import Callable

from .. import _native


def after_fork(reset: Callable[[], None]) -> None:
    if (
        _native.interpreter_id() == 0
    ):  # no other can fork, and a hook would keep its memory for good
        os.register_at_fork(after_in_child=reset)
