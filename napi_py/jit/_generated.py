"""Python functions that do what CPython does in C, so that they can be compiled like any other."""

from __future__ import annotations

import ast
import functools
import heapq
import keyword
import operator
from types import FunctionType
from typing import Any

from .. import _native
from .._classes.definition import fields_of
from .._containers.array import SendableArray
from .._containers.maps import ConcurrentMap, SendableMap
from .._containers.sets import SendableSet
from .._sync.locks import Lock
from . import _fallbacks, _programs
from ._ir import END
from ._lowering.calls import NEW_RECORD

#: All the names of their own start with this, so none is a field's or a parameter's.
_OWN = "_napi_py_"
_QUIET_FACTORIES = (SendableArray, SendableMap, SendableSet, ConcurrentMap, Lock)


def _define(qualname: str, text: str, defaults: Any = None, /, **known: object) -> FunctionType:
    namespace: dict[str, Any] = {f"{_OWN}{name}": value for name, value in known.items()}
    tree = ast.parse(text.replace("$", _OWN))
    exec(compile(tree, "<generated>", "exec", dont_inherit=True), namespace)
    function: FunctionType = namespace.pop("generated")
    function.__module__, function.__qualname__ = __name__, qualname
    if defaults is not None:
        function.__defaults__, function.__kwdefaults__ = defaults
    assert isinstance(tree.body[0], ast.FunctionDef)
    _programs.add_generated(function, tree.body[0])
    return function


def _is_name(name: str) -> bool:
    is_own = name.startswith(_OWN) or name == NEW_RECORD
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and not is_own


def constructor_of(cls: type, init: object, has_hook: bool) -> FunctionType | None:
    fields = fields_of(cls)
    if not all(_is_name(field.name) for field in fields):
        return None
    if init is _native.Record.__init__:
        return _plain_constructor(cls, has_hook)
    return _constructor_around(cls, init) if type(init) is FunctionType else None


def _factories(cls: type) -> dict[str, object]:
    return {f"make_{each.name}": each.default_factory for each in fields_of(cls)}


def _plain_constructor(cls: type, has_hook: bool) -> FunctionType | None:
    fields = fields_of(cls)
    if any(each.default_factory and not each.init for each in fields):
        return None  # its factory would run twice if CPython had to finish the job
    given = [each for each in fields if each.init]
    parameters = [
        [each.name + "=$END" * (not each.required) for each in given if bool(each.kw_only) == named]
        for named in (False, True)
    ]
    lines = [
        f"def generated({', '.join(parameters[0] + ['*'] * bool(parameters[1]) + parameters[1])}):"
    ]
    lines += [
        f" if {each.name} is $END: {each.name} = $make_{each.name}()"
        for each in given
        if each.default_factory
    ]
    values = "".join(f"{each.name if each.init else '$END'}, " for each in fields)
    lines += [
        f" $self = {NEW_RECORD}($cls, {values})",
        f" if $self is None: return $construct($cls, $names, ({values}))",
        *[" $self.__post_init__()"] * has_hook,
        " return $self",
    ]
    return _define(
        f"{cls.__module__}.{cls.__qualname__}",
        "\n".join(lines),
        **_factories(cls),
        cls=cls,
        END=END,
        construct=_fallbacks.construct,
        names=tuple(each.name for each in fields),
    )


def _constructor_around(cls: type, init: FunctionType) -> FunctionType | None:
    program = _programs.program_for(init)
    if program is None or program.code.co_argcount == 0 or program.code.co_posonlyargcount > 1:
        return None
    code, fields = program.code, fields_of(cls)
    positional = list(code.co_varnames[1 : code.co_argcount])
    named = list(code.co_varnames[code.co_argcount : program.parameter_count])
    if not all(map(_is_name, positional + named)) or len(init.__defaults__ or ()) > len(positional):
        return None
    if any(each.default_factory not in (None, *_QUIET_FACTORIES) for each in fields):
        return None  # they would run twice if CPython had to make the instance
    values = "".join(
        f"$make_{each.name}(), " if each.default_factory else "$END, " for each in fields
    )
    return _define(
        f"{cls.__module__}.{cls.__qualname__}",
        f"def generated({', '.join(positional + ['*'] * bool(named) + named)}):\n"
        f" $self = {NEW_RECORD}($cls, {values})\n"
        " if $self is None: $self = $cls.__new__($cls)\n"
        f" $result = $init($self, {', '.join(positional + [f'{n}={n}' for n in named])})\n"
        " if $result is not None: $refuse($result)\n"
        " return $self",
        (init.__defaults__, init.__kwdefaults__),
        **_factories(cls),
        cls=cls,
        END=END,
        init=init,
        refuse=_fallbacks.refuse_init_result,
    )


def operator_of(name: str, plain: str, method: FunctionType) -> FunctionType:
    """`name` is the operator's method, which may be one in place. `plain` is what the class has."""
    return _define(
        f"{method.__module__}.{method.__qualname__}.{name}",
        "def generated(left, right):\n"
        " if $may_go_first(right, left): return $operator(left, right)\n"
        " result = $method(left, right)\n"
        " if result is $NotImplemented: return $finish($name, $plain, left, right)\n"
        " return result",
        may_go_first=_native.jit_is_of_subclass,
        operator=getattr(operator, name),
        method=method,
        NotImplemented=NotImplemented,
        finish=_fallbacks.after_not_implemented,
        name=name,
        plain=plain,
    )


def truth_of(method: FunctionType) -> FunctionType:
    return _define(
        f"{method.__module__}.{method.__qualname__}.truth",
        "def generated(container, item): return True if $method(container, item) else False",
        method=method,
    )


def checked_truth(method: FunctionType) -> FunctionType:
    return _define(
        f"{method.__module__}.{method.__qualname__}.checked",
        "def generated(subject):\n"
        " result = $method(subject)\n"
        " return result if result is True or result is False else $check(result)",
        method=method,
        check=functools.partial(_fallbacks.as_result_of, bool, "__bool__"),
    )


def checked_length(method: FunctionType, outcome: str = "length") -> FunctionType:
    return _define(
        f"{method.__module__}.{method.__qualname__}.checked",
        "def generated(subject):\n"
        " length = $method(subject)\n"
        " if $type(length) is not $int or not 0 <= length < 1 << 62: length = $check(length)\n"
        f" return {outcome}",
        method=method,
        type=type,
        int=int,
        check=functools.partial(_fallbacks.as_result_of, len, "__len__"),
    )


def truth_by_length(method: FunctionType) -> FunctionType:
    return checked_length(method, "length != 0")


_RISE = """
 while at:
  above = heap[(at - 1) >> 1]
  if not item < above: break
  heap[at] = above
  at = (at - 1) >> 1
  heap[at] = item
"""
_EXTREME = """(items):
 if not items: return $refuse()
 best = $END
 for item in items:
  if best is $END or item {} best: best = item
 return best
"""
#: For a list whose items compare by their own methods. They compare and move just as CPython does.
_ON_LISTS: dict[object, str] = {
    heapq.heappush: f"(heap, item):\n at = $len(heap)\n heap.append(item){_RISE}",
    heapq.heappop: f"""(heap):
 if not heap: return $refuse()
 item = heap.pop()
 if not heap: return item
 top = heap[0]
 heap[0], at, end = item, 0, $len(heap)
 while (child := 2 * at + 1) < end:
  if child + 1 < end and not heap[child] < heap[child + 1]: child += 1
  heap[at] = heap[child]
  heap[child], at = item, child{_RISE} return top
""",
    min: _EXTREME.format("<"),
    max: _EXTREME.format(">"),
}


def on_lists(function: Any) -> FunctionType:
    text = f"def generated{_ON_LISTS[function]}"
    refuse = functools.partial(function, [])
    return _define(function.__name__, text, refuse=refuse, len=len, END=END)
