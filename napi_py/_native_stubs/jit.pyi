from collections.abc import Iterable
from typing import Any

JIT_END: object
JIT_UNBOUND: object

def jit_try(name: str, /, *arguments: object) -> Any: ...
def jit_script(steps: Iterable[tuple[object, ...]], /) -> list[Any]: ...
