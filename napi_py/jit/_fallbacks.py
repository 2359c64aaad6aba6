"""What CPython runs for compiled code where no built-in callable does the job.

No traceback shows a frame of this package, or of a stub.
"""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from types import CellType, CodeType, FunctionType, SimpleNamespace, TracebackType
from typing import Any

from ._ir import END, UNBOUND, Frame, line_of
from ._source import FUTURE_FLAGS, compile_quietly, nested_codes

#: Among the constants of a stub's code.
_STUB_MARK = "\0stub"


def _renamed(code: CodeType, old: str, original: CodeType) -> CodeType:
    constants = [
        _renamed(c, old, original) if isinstance(c, CodeType) else c for c in code.co_consts
    ]
    qualname = code.co_qualname.replace(old, original.co_qualname, 1)
    return code.replace(
        co_qualname=qualname, co_filename=original.co_filename, co_consts=tuple(constants)
    )


def code_in_place_of(original: CodeType, definition: ast.stmt, free: Iterable[str]) -> CodeType:
    """Compiles a `def` with these free variables, under the name and file of `original`."""
    module: Any = ast.parse(f"def outer({', '.join(free)}): pass")
    module.body[0].body = [definition]
    flags = original.co_flags & FUTURE_FLAGS
    outer = next(nested_codes(compile_quietly(module, flags)))
    *_, code = nested_codes(outer)
    code = _renamed(code, code.co_qualname, original)
    return code.replace(co_name=original.co_name)


def parse_at(text: str, line: int) -> list[Any]:
    tree = ast.parse(text)
    for node in ast.walk(tree):
        vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return tree.body


def _stub_code(frame: Frame, count: int, body: list[ast.stmt], free: Iterable[str]) -> CodeType:
    parameters = ", ".join(f"a{index}" for index in range(count))
    (definition,) = parse_at(f"def stub({parameters}): pass", line_of(frame.node))
    definition.body = body
    return code_in_place_of(frame.code, definition, free)


def cells_of(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def stub(function: FunctionType, frame: Frame, count: int, text: str) -> FunctionType:
    """To logging, warnings and `sys._getframe`, it looks like the user's function at that line."""
    cells = cells_of(function)
    code = _stub_code(frame, count, parse_at(text, line_of(frame.node)), cells)
    code = code.replace(co_consts=(*code.co_consts, _STUB_MARK))
    closure = tuple(cells[name] for name in code.co_freevars)
    return FunctionType(code, function.__globals__, closure=closure)


def delegate(
    function: FunctionType, frame: Frame, body: list[ast.stmt], names: dict[str, bool]
) -> Callable[..., object]:
    """Runs statements of the function. It is given each name's cell if true, or else its value."""
    own, compiled = cells_of(function), list[CodeType]()

    def run_delegated(*operands: Any) -> object:
        if not compiled:
            compiled.append(_stub_code(frame, 0, body, own | names))
        cells = own | {
            name: operand if is_cell else new_cell(operand)
            for (name, is_cell), operand in zip(names.items(), operands, strict=True)
        }
        closure = tuple(cells[name] for name in compiled[0].co_freevars)
        return FunctionType(compiled[0], function.__globals__, closure=closure)()

    return run_delegated


def _probe(frame: Frame, namespace: dict[str, Any]) -> Callable[[], object]:
    """A function that fails at just that place, and so makes its line of a traceback."""
    node: Any = frame.node
    line = line_of(node)
    (definition,) = parse_at("def probe(): 1 / 0", frame.code.co_firstlineno)
    for part in ast.walk(definition.body[0]):
        ast.copy_location(part, node if line == node.lineno else parse_at("0", line)[0])
    return FunctionType(code_in_place_of(frame.code, definition, ()), namespace)


def _is_ours(entry: TracebackType) -> bool:
    code = entry.tb_frame.f_code
    return entry.tb_frame.f_globals.get("__package__") == __package__ or code.co_consts[-1:] == (
        _STUB_MARK,
    )


def tracer(
    frames: Sequence[Frame], namespace: dict[str, Any], is_bare_raise: bool
) -> Callable[[BaseException], BaseException]:
    """A function that adds to an exception's traceback what the interpreter would have."""
    probes = [(frame.code, _probe(frame, namespace)) for frame in reversed(frames)]

    def add(error: BaseException) -> BaseException:
        rest = first = error.__traceback__
        # Statements that CPython ran as they are written have made their own line, a truer one.
        has_line = False
        while rest is not None and _is_ours(rest):
            has_line = rest.tb_frame.f_code.co_name == "run_delegated" and rest.tb_next is not None
            rest = rest.tb_next
        if is_bare_raise and rest is first:
            return error
        for code, probe in probes:
            try:
                if not has_line:
                    probe()
                has_line = False
            except ZeroDivisionError as failure:
                entry: Any = failure.__traceback__
                entry.tb_next.tb_next, rest, entry = rest, entry.tb_next, None
            if code.co_name == "<genexpr>" and isinstance(error, StopIteration):
                cause, error = error, RuntimeError("generator raised StopIteration")
                error.__cause__ = error.__context__ = BaseException.with_traceback(cause, rest)
                rest = None
        return BaseException.with_traceback(error, rest)

    return add


def new_cell(content: object) -> CellType:
    return CellType() if content is UNBOUND else CellType(content)


def set_cell(cell: CellType, content: object) -> None:
    cell.cell_contents = content
    if content is UNBOUND:
        del cell.cell_contents


def make_tuple(*items: object) -> tuple[object, ...]:
    return items


def make_list(*items: object) -> list[object]:
    return list(items)


def make_set(*items: object) -> set[object]:
    return set(items)


def make_dict(*items: object) -> dict[object, object]:
    return {items[at]: items[at + 1] for at in range(0, len(items), 2)}


def get_slice(sequence: Any, start: object, stop: object, step: object) -> object:
    return sequence[start:stop:step]


def set_slice(sequence: Any, start: object, stop: object, step: object, items: object) -> None:
    sequence[start:stop:step] = items


def format_value(item: object, conversion: int, specification: str) -> str:
    if conversion:
        item = {"r": repr, "s": str, "a": ascii}[chr(conversion)](item)
    return format(item, specification)


def join_text(*pieces: str) -> str:
    return "".join(pieces)


def view_iterator(name: str) -> Callable[[object], Iterator[object]]:
    return lambda mapping: iter(getattr(mapping, name)())


def reversed_iterator(sequence: Sequence[object]) -> Iterator[object]:
    return iter(reversed(sequence))


def refuse_lengths(lengths: tuple[int, ...]) -> None:
    list(zip(*map(range, lengths), strict=True))


def range_step(step: int) -> int:
    return range(0, 0, step).step


def range_continues(current: int, stop: int, step: int) -> bool:
    return current < stop if step > 0 else current > stop


def in_range(item: object, make: Callable[..., Container[object]], *bounds: object) -> bool:
    return item in make(*bounds)


def inherited(after: type, name: str) -> Callable[[object], object]:
    return lambda instance: getattr(super(after, instance), name)


def get_item(mapping: Any, key: object, default: object) -> object:
    return mapping.get(key, default)


def check_sum_start(start: Any) -> None:
    sum((), start)


def sort(items: list[Any], reverse: bool) -> None:
    items.sort(reverse=reverse)


def sort_by(items: list[Any], keys: list[Any], reverse: bool) -> None:
    """A comparison that fails leaves the items as CPython's own sort would."""
    items.sort(key=functools.partial(next, iter(keys)), reverse=reverse)


def exception_matches(error: BaseException, wanted: Any) -> bool:
    classes = wanted if isinstance(wanted, tuple) else (wanted,)
    if not all(isinstance(cls, type) and issubclass(cls, BaseException) for cls in classes):
        raise TypeError("catching classes that do not inherit from BaseException is not allowed")
    return any(cls is base for cls in classes for base in type(error).__mro__)


def _special_method(instance: object, name: str) -> object:
    for cls in type(instance).__mro__:
        if name in vars(cls):
            bind = getattr(type(vars(cls)[name]), "__get__", None)
            return bind(vars(cls)[name], instance, type(instance)) if bind else vars(cls)[name]
    return None


def context_methods(manager: Any) -> SimpleNamespace:
    methods = {name: _special_method(manager, name) for name in ("__enter__", "__exit__")}
    if None in methods.values():
        with manager:  # raises what this version of Python has to say
            pass
    return SimpleNamespace(**methods)


def exit_with_error(methods: Any, error: BaseException) -> bool:
    return bool(methods.__exit__(type(error), error, error.__traceback__))


def acquire(lock: Any, is_shared: bool) -> None:
    (lock.shared() if is_shared else lock).__enter__()


def release(lock: Any, is_shared: bool) -> None:
    (lock.shared() if is_shared else lock).__exit__(None, None, None)


def attribute_or_end(name: str) -> Callable[[object], object]:
    return lambda instance: getattr(instance, name, END)


def is_sequence(subject: object) -> bool:
    match subject:
        case [*_]:
            return True
    return False


def mapping_values(subject: Any, *keys: object) -> tuple[object, ...] | None:
    """For a mapping pattern."""
    match subject:
        case {} if len(subject) >= len(keys):
            values = []
            for index, key in enumerate(keys):
                if key in keys[:index]:
                    raise ValueError(f"mapping pattern checks duplicate key ({key!r})")
                values.append(subject.get(key, END))
                if values[-1] is END:
                    return None
            return tuple(values)
    return None


def mapping_rest(subject: Any, *keys: object) -> dict[object, object]:
    rest = {**subject}
    for key in keys:
        del rest[key]
    return rest


def construct(cls: type, names: tuple[str, ...], values: tuple[object, ...]) -> object:
    return cls(**{name: item for name, item in zip(names, values, strict=True) if item is not END})


def refuse_init_result(result: object) -> None:
    raise TypeError(f"__init__() should return None, not {type(result).__name__!r}")


def as_result_of(function: Callable[[Any], object], name: str, result: object) -> object:
    """What CPython makes of an odd result of the special method behind `function`."""
    return function(type("StandIn", (), {name: lambda _: result})())


def after_not_implemented(name: str, plain: str, left: object, right: object) -> object:
    """Finishes the operator `name`, whose left operand's method `plain` has declined it."""
    reflection = OPERATOR_METHODS[plain]
    if type(right) is not type(left) or not reflection.startswith("__r"):
        method: Any = _special_method(right, reflection)
        if method is not None and (result := method(left)) is not NotImplemented:
            return result
    if name in ("__eq__", "__ne__"):
        return (left is right) == (name == "__eq__")
    # CPython words the error, for stand-ins that have the same names and no methods.
    stand_in = type(type(left).__name__, (), {})()
    other = right if type(right).__module__ == "builtins" else type(type(right).__name__, (), {})()
    return getattr(operator, name)(stand_in, other)


#: The operators whose Python methods are compiled, each with its reflection.
OPERATOR_METHODS = {
    **{
        f"__{name}__": f"__r{name}__"
        for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "matmul")
    },
    **{
        f"__{name}__": f"__{other}__"
        for pair in (("lt", "gt"), ("le", "ge"), ("eq", "eq"), ("ne", "ne"))
        for name, other in (pair, pair[::-1])
    },
}
