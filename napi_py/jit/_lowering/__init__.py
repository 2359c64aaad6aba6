"""From a function's syntax tree to the intermediate form."""

from __future__ import annotations

import inspect
from types import CodeType, FunctionType

from .._flow import clear_stale_temporaries, drop_needless_checks
from .._ir import Body, Constant, Op, Unsupported
from .._source import Definition
from . import assignments, statements
from .builder import Builder

_MOST_REGISTERS, _MOST_INSTRUCTIONS, _MOST_PARAMETERS = 1000, 20_000, 64
_SUSPENDING = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def lower(function: FunctionType, code: CodeType, definition: Definition) -> Body:
    if code.co_flags & _SUSPENDING:
        raise Unsupported("it is a generator or a coroutine")
    if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        raise Unsupported("it takes *args or **kwargs; name its parameters")
    builder = Builder(function, code, definition)
    for name in builder.parameters:
        register = builder.variable(name)
        assert register is not None
        builder.move(register.value, register.value)  # so that the profile sees each argument
    statements.block(builder, definition.body)
    builder.emit(Op.RETURN, Constant(None))
    body = Body(builder.instructions, builder.variables)
    if (
        body.register_count > _MOST_REGISTERS
        or len(body.instructions) > _MOST_INSTRUCTIONS
        or len(builder.parameters) > _MOST_PARAMETERS
    ):
        raise Unsupported("it is too long; split it")
    body = clear_stale_temporaries(drop_needless_checks(body, len(builder.parameters)))
    body.may_store = assignments.may_store(builder, definition.body)
    return body
