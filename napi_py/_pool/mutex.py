"""The lock of the pool's own state."""

import _thread

from .. import _native


class Mutex(_native.SureRelease, _thread.RLock):  # type: ignore[misc,name-defined,unused-ignore]
    """Reentrant, for signal handlers and finalizers. No Ctrl-C leaves its ``with`` block held."""

    __slots__ = ()
