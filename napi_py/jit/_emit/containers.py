"""Quick ways to read and change containers. Each function tells whether it had one."""

from __future__ import annotations

from .. import _sorts
from .._hints import item_hint
from .._ir import Op
from .._sorts import (
    ARRAY,
    DEQUE,
    DICT,
    INT,
    LIST,
    MAP,
    SET,
    SHARED_TUPLE,
    STR,
    TUPLE,
    TYPED,
    within,
)
from . import numbers, objects
from .values import Form, Value, array, unboxed
from .writer import Writer, sort_test

_FLOAT_TYPES = (7, 8)  # in napi_typedarray_type
_UINT64_TYPE = 10

#: For each native function and sort of receiver: the C that does it, and whether that is pure.
_INLINE = {
    ("list_append", LIST, 2): ("jit_none_if(jit_list_append(run, value_cell({0}), {1}))", False),
    ("list_pop", LIST, 1): ("jit_list_pop(run, value_cell({0}))", False),
    ("deque_append", DEQUE, 2): ("jit_none_if(jit_deque_append(run, value_cell({0}), {1}))", False),
    ("deque_popleft", DEQUE, 1): ("jit_deque_popleft(run, value_cell({0}))", False),
    ("deque_pop", DEQUE, 1): ("jit_deque_pop(run, value_cell({0}))", False),
    ("getitem", DICT, 2): ("jit_dict_getitem(run, value_cell({0}), {1})", True),
    ("setitem", DICT, 3): ("jit_none_if(jit_dict_set(run, value_cell({0}), {1}, {2}))", False),
    ("dict_get", DICT, 2): ("jit_dict_get(run, value_cell({0}), {1}, VALUE_NULL)", True),
    ("dict_get", DICT, 3): ("jit_dict_get(run, value_cell({0}), {1}, {2})", True),
    ("contains", DICT, 2): ("jit_dict_has(run, value_cell({0}), {1})", True),
    ("contains", SET, 2): ("jit_set_has(run, value_cell({0}), {1})", True),
    ("set_add", SET, 2): ("jit_none_if(jit_set_add(run, value_cell({0}), {1}))", False),
    ("list_heapq_heappush", LIST, 2): (
        "jit_none_if(jit_heap_push(run, value_cell({0}), {1}))",
        False,
    ),
    ("list_heapq_heappop", LIST, 1): ("jit_heap_pop(run, value_cell({0}))", False),
    ("map_get", MAP, 2): ("jit_map_get_or(run, {0}, {1}, VALUE_NULL)", True),
    ("map_get", MAP, 3): ("jit_map_get_or(run, {0}, {1}, {2})", True),
    ("getitem", MAP, 2): ("jit_present(jit_map_get(run, value_cell({0}), {1}))", True),
    ("contains", MAP, 2): ("jit_map_has(run, {0}, {1})", True),
    ("next", _sorts.CURSOR, 2): ("jit_cursor_step(run, value_cell({0}))", False),
    ("builtin_len", STR, 1): ("jit_text_length(run, {0})", True),
    ("array_append", ARRAY, 2): ("jit_array_append(run, {0}, {1})", False),
    ("array_pop", ARRAY, 1): ("jit_array_pop(run, {0})", False),
}
#: The same for those whose second argument is an index.
_BY_INDEX = {
    ("getitem", LIST): ("jit_list_get(value_cell({0}), {1})", True),
    ("getitem", TUPLE): ("jit_tuple_get({0}, {1})", True),
    ("getitem", SHARED_TUPLE): ("jit_shared_tuple_get({0}, {1})", True),
    ("getitem", TUPLE | SHARED_TUPLE): ("jit_any_tuple_get({0}, {1})", True),
    ("getitem", STR): ("jit_text_get(run, {0}, {1})", True),
    ("getitem", ARRAY): ("jit_array_get(run, {0}, {1})", True),
    ("setitem", LIST): ("jit_none_if(jit_list_set(run, value_cell({0}), {1}, {2}))", False),
    ("setitem", ARRAY): ("jit_array_set(run, {0}, {1}, {2})", False),
    ("next", LIST): ("jit_list_next(value_cell({0}), {1})", True),
    ("next", TUPLE): ("jit_tuple_next({0}, {1})", True),
    ("next", ARRAY): ("jit_array_next(run, {0}, {1})", True),
}


def _element_type(sort: int) -> int:
    return (sort // _sorts.FIRST_TYPED).bit_length() - 1


def _is_one_typed(sort: int) -> bool:
    return within(sort, TYPED) and sort & (sort - 1) == 0 and _element_type(sort) != _UINT64_TYPE


def _guarded(w: Writer, container: Value, sort: int) -> str:
    return w.word(container) if sort == TUPLE | SHARED_TUPLE else w.expect(container, sort)


def _is_index(w: Writer, key: Value, index: int) -> bool:
    sorts = w.likely(key, index)
    return sorts == INT or (not w.is_profiled and bool(sorts & INT))


def quickly(w: Writer, name: str, arguments: list[Value], first: int) -> bool:
    """`first` is the place of the first argument among the instruction's operands."""
    if name in ("tuple", "list"):
        make, words = (
            f"jit_{name}_{'new' if name == 'tuple' else 'from'}",
            [w.word(a) for a in arguments],
        )
        text = f"{make}(run, {array(words)}, {len(words)})"
        w.attempt(text, is_pure=True, sorts=TUPLE if name == "tuple" else LIST)
        return True
    if not arguments:
        return False
    container, *rest = arguments
    sort = w.likely(container, first)
    # Some have been Python's own, or have escaped, and those are left to the extension.
    is_mixed = bool(w.seen.python_count and container.sorts != sort)
    if is_mixed:
        sort &= ~_sorts.FOREIGN
        if w.instruction.op == Op.ITEM_BACK or sort_test("", sort) is None:
            return False
    if w.instruction.op == Op.ITEM_BACK:
        return _store_back(w, container, sort, rest)
    key = rest[0].known.object if rest and rest[0].known else None
    known = {"hint": item_hint(container.hint, key)}
    if name in ("getitem", "next") and within(sort, _sorts.SHARED_OBJECT):
        known["sorts"] = _sorts.SHARED | _sorts.ENDED * (name == "next")  # type: ignore[assignment]
    if (name, sort, len(arguments)) in _INLINE:
        template, is_pure = _INLINE[name, sort, len(arguments)]
        words = list(map(w.word, rest))
    elif (name, sort) in _BY_INDEX and _is_index(w, rest[0], first + 1):
        template, is_pure = _BY_INDEX[name, sort]
        words = [w.unbox(rest[0], Form.INT), *map(w.word, rest[1:])]
    else:
        return not w.may_decline and _with_no_word(w, name, container, sort, rest)
    if is_mixed:
        word = w.word(container)
        text = f"({sort_test(word, sort)} ? {template.format(word, *words)} : VALUE_EMPTY)"
    else:
        text = template.format(_guarded(w, container, sort), *words)
    w.attempt(text, is_pure=is_pure, **known)
    return True


def length_of(w: Writer, container: Value, sort: int) -> str | None:
    if sort in (LIST, DICT, SET, DEQUE):
        function = "jit_local_length(value_cell({}), &{})"
    elif sort == ARRAY:
        function = "jit_array_length({}, &{})"
    elif _is_one_typed(sort):
        return f"{w.span_of(w.expect(container, sort))}.length"
    elif sort in (TUPLE, STR):  # a text's bytes, which serve only for its truth
        return f"cell_payload(value_cell({w.expect(container, sort)}))"
    else:
        return None
    length = w.local(Form.INT, c_type="size_t")
    w.guard(function.format(w.expect(container, sort), length))
    return length


def _with_no_word(w: Writer, name: str, container: Value, sort: int, rest: list[Value]) -> bool:
    if name == "builtin_len" and sort != STR and (length := length_of(w, container, sort)):
        w.define(unboxed(f"(int64_t){length}", Form.INT))
    elif name == "iter" and (sort in (LIST, TUPLE, ARRAY) or _is_one_typed(sort)):
        w.expect(container, sort)
        w.define(container._replace(sorts=sort))
    elif name == "unpack_in_place" and sort == LIST:
        w.guard(f"{length_of(w, container, sort)} == {w.unbox(rest[0], Form.INT)}")
        w.define(container._replace(sorts=sort))
    elif name in ("unpack", "unpack_in_place") and sort in (TUPLE, SHARED_TUPLE):
        word, count = w.expect(container, sort), w.unbox(rest[0], Form.INT)
        w.guard(f"jit_{'shared_' * (sort == SHARED_TUPLE)}tuple_length({word}) == {count}")
        w.define(container._replace(sorts=sort))
    elif (
        name in ("getitem", "setitem", "next") and _is_one_typed(sort) and _is_index(w, rest[0], 1)
    ):
        return _typed(w, name, container, sort, rest)
    else:
        return False
    return True


def _element_bits(w: Writer, kind: int, value: Value, sorts: int) -> str | None:
    if kind in _FLOAT_TYPES and (within(sorts, _sorts.FLOAT | INT) or not w.is_profiled):
        return f"element_of_double({kind}, {numbers.real(w, value, sorts)})"
    if kind in _FLOAT_TYPES or not (within(sorts, INT | _sorts.BOOL) or not w.is_profiled):
        return None
    integer = numbers.whole(w, value, sorts & (INT | _sorts.BOOL))
    w.guard(f"element_fits_integer({kind}, {integer})")
    return f"element_of_integer({kind}, {integer})"


def _typed(w: Writer, name: str, container: Value, sort: int, rest: list[Value]) -> bool:
    kind = _element_type(sort)
    bits = _element_bits(w, kind, rest[1], w.likely(rest[1], 2)) if len(rest) > 1 else ""
    if bits is None:
        return False
    view, index = w.expect(container, sort), w.unbox(rest[0], Form.INT)
    span = w.local(Form.WORD, w.span_of(view), "span")
    at = w.local(Form.INT, f"from_either_end({index}, {span}.length)", "size_t")
    place = f"{span}.bytes, {at}, element_shift({kind})"
    form = Form.FLOAT if kind in _FLOAT_TYPES else Form.INT
    element = unboxed(
        f"element_{'double' if form is Form.FLOAT else 'integer'}({kind}, element_load({place}))",
        form,
    )
    if name == "next":
        result = w.local(Form.WORD, "JIT_END")
        w.leave()
        with w.braces(f"if ({at} < {span}.length)"):
            w.line(f"{result} = {w.word(element._replace(text=w.local(form, element.text)))};")
        w.define(
            Value(result, sorts=element.sorts | _sorts.ENDED, hint=w.unit.hint_for(element.sorts))
        )
        return True
    w.guard(f"{at} < {span}.length")
    if name == "getitem":
        w.define(element)
        return True
    w.guard(f"jit_typed_is_writable({view})")
    result_value = w.unit.literal(True)
    if name == "setitem":
        w.line(f"element_store({place}, {bits});")
    else:
        seen = _element_bits(w, kind, rest[2], element.sorts)
        text = f"(element_update(m, {place}, {seen}, {bits}) ? UPDATE_DONE : UPDATE_STALE)"
        w.guard(f"{rest[2].text} == {rest[2].text}")  # a NaN's bits may have been others
        result_value = objects.conditional_store(w, text)
    w.commit()
    w.define(result_value)
    return True


def _store_back(w: Writer, container: Value, sort: int, rest: list[Value]) -> bool:
    key, new, seen, *_ = rest
    if sort == DICT:
        words = w.expect(container, sort), w.word(key), w.word(new)
        stored = _INLINE["setitem", DICT, 3][0].format(*words)
        w.attempt(f"({stored} ? VALUE_TRUE : VALUE_EMPTY)", sorts=_sorts.BOOL)
        return True
    if w.may_decline or not _is_index(w, key, 1):
        return False
    if _is_one_typed(sort):
        return _typed(w, "store_item_back", container, sort, rest)
    result = w.unit.literal(True)
    if sort in (LIST, ARRAY):
        words = w.expect(container, sort), w.unbox(key, Form.INT), w.word(new)
        if sort == LIST:
            w.guard(_BY_INDEX["setitem", LIST][0].format(*words))
        else:
            text = "jit_array_replace(run, {}, {}, {}, {})".format(*words, w.word(seen))
            result = objects.conditional_store(w, text)
    else:
        return False
    w.commit()
    w.define(result)
    return True
