"""Works out what an attribute or a call means for one receiver, by Python's rules of lookup.

Whatever is unusual has no meaning here, and so is left to CPython.
"""

from __future__ import annotations

import abc
import enum
import functools
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .. import _native
from .._classes.declarations import Static
from .._classes.definition import (
    class_attribute,
    fields_of,
    has_setters,
    is_frozen_class,
    schema_of,
    shared_class,
)
from .._classes.sendable import SendableMeta
from .._core.objects import PlainObject
from . import _generated, _programs, _sorts, _targets, _traits
from ._fallbacks import OPERATOR_METHODS
from ._ir import UNBOUND, Instruction, Op
from ._targets import Field, ItemTarget, Link, RecordTarget, Target
from ._traits import is_overridden

#: How the names of native methods begin, by the receiver's sort or by its class in napi_py.
_PREFIXES: dict[object, str] = {
    _sorts.INT: "int",
    _sorts.LONG: "int",
    _sorts.FLOAT: "float",
    _sorts.STR: "str",
    _sorts.TUPLE: "tuple",
    _sorts.LIST: "list",
    _sorts.DICT: "dict",
    _sorts.SET: "set",
    _sorts.DEQUE: "deque",
    "SendableArray": "array",
    "SendableMap": "map",
    "ConcurrentMap": "map",
    "SendableSet": "shared_set",
    "BitVector": "bits",
    "PlainObject": "plain",
    "Lock": "lock",
    "Condition": "condition",
    "Channel": "channel",
    **dict.fromkeys(_sorts.TYPED_NAMES, "typed"),
}
#: How those of native functions begin, by their module.
_MODULES = {
    "builtins": "builtin",
    "math": "math",
    "_heapq": "list_heapq",
    "_bisect": "bisect",
    "_operator": "operator",
    "collections": "collections",
    "napi_py": "napi_py",
    "napi_py._native": "napi_py",
    "napi_py.atomic": "atomic",
    "napi_py.heapq": "heapq",
}
#: The special methods whose result is the operation's, with the number of their parameters.
_PASSED_ON = {
    **dict.fromkeys(("__neg__", "__pos__", "__invert__", "__abs__"), 1),
    "__getitem__": 2,
    "__setitem__": 3,
}
_KEY, _PLAIN = range(2)  # the parts of a coded value


class Receiver(NamedTuple):
    """Shared objects of one shape, values of one sort, or one module, class or function."""

    key: Link
    sort: int
    #: The class, or with the sort FOREIGN the object itself. None for a sort.
    subject: Any

    @property
    def has_shape(self) -> bool:
        return self.subject is not None and self.sort != _sorts.FOREIGN


#: A target, a tuple of the attribute's value, or None.
Meaning = Target | tuple[object] | None

receivers: dict[int, Receiver] = {}
links: dict[tuple[object, ...], Link] = {}


def _receiver(key: Link | None, sort: int, subject: object) -> Receiver | None:
    word = 0 if key is None else _native.jit_read_link(key)[0]
    return receivers.setdefault(word, Receiver(key, sort, subject)) if key and word else None


def receiver_like(sort: int, sample: object) -> Receiver | None:
    if sort == _sorts.FOREIGN:
        return _receiver(_native.jit_link_constant(sample), sort, sample)
    if sample is None:
        return _receiver(_native.jit_link_constant(sort.bit_length() - 1), sort, None)
    if isinstance(sample, type) or callable(sample) and not isinstance(sample, _native.Record):  # noqa: RUF021
        return None
    return _receiver(_native.jit_link_shape(sample), sort, type(sample))


def instances_of(cls: object) -> Receiver | None:
    """For a class that has a layout to go by, with no instance at hand."""
    if isinstance(cls, SendableMeta) and shared_class(cls) is not None:
        is_record = _native.class_info(_native.bound_class(cls))[5] == _native.KIND_OBJECT
        sort = _sorts.RECORD if is_record else _sorts.OTHER
        return _receiver(_native.jit_link_instance_shape(cls), sort, cls)
    sample: object = None
    if isinstance(cls, enum.EnumType):
        sample = next(iter(cls), None)
    elif isinstance(cls, type) and cls.__module__ == "napi_py" and cls.__name__ in _PREFIXES:
        is_sized = cls.__name__ in (*_sorts.TYPED_NAMES, "BitVector")
        sample = None if cls is PlainObject else cls(*[0] * is_sized)
    if sample is None:
        return None
    return receiver_like(1 << _native.jit_read_link(_native.jit_link_constant(sample))[2], sample)


def link_for(instruction: Instruction, receiver: Receiver) -> Link:
    """Sites that ask the same of one receiver share a link."""
    op = Op.SET if instruction.op == Op.SET_BACK else instruction.op
    count = instruction.argument_count
    if op == Op.CALL:
        count = len(instruction.operands) - 1 - instruction.has_receiver
    name = "" if op == Op.CALL else instruction.name
    question = _Question(op, name, count, instruction.keywords, instruction.after)
    key = id(receiver.key), *question[:-1], id(question.after)
    if key not in links:
        links[key] = _new_link(question, receiver)
    return links[key]


def traits_link(cls: type) -> Link:
    if (key := ("traits", id(cls))) not in links:
        links[key] = _native.jit_link_member(cls, lambda: (_traits.traits_of(cls),))
    return links[key]


class _Question(NamedTuple):
    op: Op
    name: str
    #: Of the call, without its receiver.
    arguments: int
    keywords: tuple[str, ...]
    after: type | None


def _new_link(question: _Question, receiver: Receiver) -> Link:
    subject = receiver.subject
    is_variable = question.op in (Op.GET, Op.METHOD) and not hasattr(ModuleType, question.name)
    if isinstance(subject, ModuleType) and is_variable:
        return _native.jit_link_variable(vars(subject), question.name, None, False)
    find: Callable[[_Question, Receiver], Meaning] = _on_instance
    if receiver.sort == _sorts.FOREIGN:
        find = _call if question.op in (Op.CALL, Op.NEW) else _on_class
    if isinstance(subject, type):
        return _native.jit_link_member(subject, functools.partial(_found, find, question, receiver))
    meaning = _call(question, receiver) if question.op == Op.CALL else None
    if subject is None and question.op == Op.METHOD and receiver.sort in _PREFIXES:
        meaning = _native_method(question, _PREFIXES[receiver.sort])
    return _native.jit_link_constant(meaning.handle if isinstance(meaning, Target) else UNBOUND)


def _found(
    find: Callable[[_Question, Receiver], Meaning], question: _Question, receiver: Receiver
) -> tuple[object] | None:
    meaning = find(question, receiver)
    return (meaning.handle,) if isinstance(meaning, Target) else meaning


#: A class changes whenever one of its attributes is assigned, and most meanings then stay the same.
same_target: Any = functools.cache(lambda make, *arguments: make(*arguments))


def _function(function: object, count: int, keywords: tuple[str, ...] = ()) -> Target | None:
    program = _programs.program_for(function) if type(function) is FunctionType else None
    return same_target(_targets.program_target, program, count, keywords) if program else None


def _native_method(question: _Question, prefix: str) -> Target | None:
    name, count = f"{prefix}_{question.name}", 1 + question.arguments
    return same_target(_targets.native_target, name, count, question.keywords)  # type: ignore[no-any-return]


def _field(cls: type, key: Link, name: str, is_static: bool) -> Target | None:
    schema = schema_of(cls)
    declared = schema and (schema.statics if is_static else schema.fields).get(name)
    return _targets.field_target(key, name, declared and declared.annotation, is_static=is_static)


def _static(member: Any) -> Target | None:
    if member._member is not None:
        return None
    holder = _native.jit_link_class(member._owner)
    return None if holder is None else _field(member._owner, holder, member._name, True)


def _writable(target: Target | None) -> Target | None:
    return target if isinstance(target, _targets.FieldTarget) and target.field.is_writable else None


def _member_after(cls: type, after: type, name: str) -> object:
    bases = cls.__mro__[cls.__mro__.index(after) + 1 :] if after in cls.__mro__ else ()
    return next((vars(base)[name] for base in bases if name in vars(base)), None)


def _on_instance(question: _Question, receiver: Receiver) -> Meaning:
    cls, name = receiver.subject, question.name
    member: Any = class_attribute(cls, name)
    if question.op == Op.APPLY:
        return _operator(cls, name, member)
    if is_overridden(cls, "__getattribute__") or (
        issubclass(cls, enum.Enum) and any(name in vars(each) for each in cls.__members__.values())
    ):
        return None
    if question.op == Op.METHOD:
        return _method(
            question, cls, _member_after(cls, question.after, name) if question.after else member
        )
    is_field = isinstance(member, _native.Field) or (cls is PlainObject and not hasattr(cls, name))
    field: Any = is_field and same_target(
        _field, cls, receiver.key, getattr(member, "name", name), False
    )
    if question.op == Op.SET:
        if is_overridden(cls, "__setattr__") or not isinstance(cls, SendableMeta):
            return None
        program = _programs.program_for(member.fset) if type(member) is property else None
        if program is not None and program.parameter_count == program.code.co_argcount == 2:
            return same_target(_targets.ProgramTarget, program, (0, 2))  # type: ignore[no-any-return]
        return _writable(field)
    if is_field:
        return field  # type: ignore[no-any-return]
    if isinstance(member, Static):
        return same_target(_static, member)  # type: ignore[no-any-return]
    if type(member) is property:
        return None if is_overridden(cls, "__getattr__") else _function(member.fget, 1)
    if (index := _index_of_part(cls, name, member)) is not None:
        return same_target(ItemTarget, index)  # type: ignore[no-any-return]
    is_plain = isinstance(cls, SendableMeta) and not hasattr(type(member), "__get__")
    return (member,) if is_plain and member is not None else None


def _index_of_part(cls: Any, name: str, member: object) -> int | None:
    if issubclass(cls, tuple):
        return cls._fields.index(name) if type(member).__name__ == "_tuplegetter" else None
    if not issubclass(cls, enum.Enum) or member is not class_attribute(enum.Enum, name):
        return None
    if name == "name" and not issubclass(cls, enum.Flag):
        return _KEY
    values = (each.value for each in cls.__members__.values())
    is_plain = name == "value" and all(type(value) in (int, float, str) for value in values)
    return _PLAIN if is_plain else None


def _method(question: _Question, cls: type, member: Any) -> Meaning:
    if cls.__module__ == "napi_py" and cls.__name__ in _PREFIXES:
        is_own = member is not None and not is_overridden(cls, question.name)
        return _native_method(question, _PREFIXES[cls.__name__]) if is_own else None
    if type(member) is staticmethod:
        return (member.__func__,)
    return _function(member, 1 + question.arguments, question.keywords)


def _operator(cls: type, name: str, member: object) -> Meaning:
    if name in _PASSED_ON:
        return _function(member, _PASSED_ON[name])
    if name in ("__bool__", "__len__"):
        if name == "__bool__" and any(name in vars(base) for base in cls.__mro__):
            make = _generated.checked_truth
        else:
            member = class_attribute(cls, "__len__")
            make = _generated.checked_length if name == "__len__" else _generated.truth_by_length
        return _function(member, 1) and _function(same_target(make, member), 1)
    if name == "__contains__":
        return _function(member, 2) and _function(same_target(_generated.truth_of, member), 2)
    if member is None and name.startswith("__i") and f"__{name[3:]}" in OPERATOR_METHODS:
        plain = f"__{name[3:]}"
        member = class_attribute(cls, plain)
    else:
        plain = name
    if plain not in OPERATOR_METHODS or _function(member, 2) is None:
        return None
    return _function(same_target(_generated.operator_of, name, plain, member), 2)


def _on_class(question: _Question, receiver: Receiver) -> Meaning:
    cls, name = receiver.subject, question.name
    member: Any = class_attribute(cls, name)
    if type(cls) not in (type, abc.ABCMeta, enum.EnumType, SendableMeta) or question.after:
        return None
    if hasattr(type(cls), name) or member is None:
        return None
    if isinstance(member, Static) and question.op != Op.METHOD:
        static = same_target(_static, member)
        if question.op == Op.GET:
            return static  # type: ignore[no-any-return]
        return _writable(static) if member._owner is cls else None
    if question.op == Op.SET:
        return None
    if isinstance(cls, enum.EnumType) and name in cls.__members__:
        return (cls.__members__[name],)
    if type(member) is classmethod and question.op == Op.METHOD:
        return _function(member.__func__, 1 + question.arguments, question.keywords)
    if type(member) is staticmethod:
        return (member.__func__,)
    return (
        (member,) if type(member) is FunctionType or not hasattr(type(member), "__get__") else None
    )


def _record(cls: type) -> Target | None:
    receiver = instances_of(cls)
    found = receiver and _native.jit_target_record(receiver.key)
    return RecordTarget(found[0], cls, [Field(*each) for each in found[1]]) if found else None


def _call(question: _Question, receiver: Receiver) -> Meaning:
    callee, count, keywords = receiver.subject, question.arguments, question.keywords
    if isinstance(callee, SendableMeta):
        fields = fields_of(callee) if schema_of(callee) else ()
        record = same_target(_record, callee)
        if question.op == Op.NEW or record is None:
            return record  # type: ignore[no-any-return]
        if is_overridden(callee, "__new__") or is_overridden(type(callee), "__call__"):
            return None
        if has_setters(callee):
            return None
        init = class_attribute(callee, "__init__")
        has_hook = hasattr(callee, "__post_init__")
        if is_frozen_class(callee) and (has_hook or init is not _native.Record.__init__):
            return None  # only the extension lets a constructor assign its fields
        if callee.__abstractmethods__ or len(fields) != len(record.fields):
            return None
        return _function(
            same_target(_generated.constructor_of, callee, init, has_hook), count, keywords
        )
    module, name = getattr(callee, "__module__", None), getattr(callee, "__name__", "")
    if module in _MODULES and isinstance(callee, BuiltinFunctionType | type):
        if getattr(sys.modules.get(module), name, None) is not callee and isinstance(callee, type):
            return None
        if module == "napi_py" and is_overridden(callee, "__new__", "__init__"):  # type: ignore[arg-type]
            return None
        name = f"{_MODULES[module]}_{name}"
        return same_target(_targets.native_target, name, count, keywords)  # type: ignore[no-any-return]
    return _function(callee, count, keywords)


def forget() -> None:
    same_target.cache_clear()
    for table in links, receivers, _targets.by_handle:
        table.clear()
