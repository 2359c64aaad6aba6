"""The links by which a host's thread finds a function with no GIL. See python/jit/hosts.h."""

from __future__ import annotations

import sys
from types import FunctionType, MethodType, ModuleType

from .. import _native
from .._classes.definition import class_attribute
from ._targets import Link


def _method(cls: type, name: str) -> tuple[object] | None:
    member = class_attribute(cls, name)
    is_usual = type(class_attribute(cls, "__getattribute__")) is not FunctionType
    return (member,) if is_usual and type(member) is FunctionType else None


def links_for_host(callee: object, name: str) -> tuple[Link | None, ...]:
    """One to the function; one to its module, if that must stay the same; and any to be kept."""
    if not name:
        return _native.jit_link_constant(callee), None
    module_name, colon, attribute = name.partition(":")
    if isinstance(callee, MethodType) and isinstance(callee.__self__, _native.Record) and not colon:
        cls, shape = type(callee.__self__), _native.jit_link_shape(callee.__self__)
        return shape and _native.jit_link_member(cls, lambda: _method(cls, name)), None, shape
    module = sys.modules.get(module_name)
    if type(module) is not ModuleType or vars(module).get(attribute) is not callee:
        return None, None
    module_link = _native.jit_link_variable(sys.modules, module_name, None, False)
    _native.jit_read_link(module_link)
    return _native.jit_link_variable(vars(module), attribute, None, False), module_link
