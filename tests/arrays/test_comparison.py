import math
import operator
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from napi_py import SendableArray, share

OPERATORS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
ITEMS = [0, 0.0, -0.0, False, 1, 1.0, True, 2**50, 2.0**50, 2**53 + 1, 2.0**53, 2**70, 2.0**70]
ITEMS += ["", "a", "\xe9", "x" * 20, None, (1, "a"), (1.0, "a"), b"a", [1], [1.0], [1, 2]]
LISTS = st.lists(st.sampled_from(ITEMS), max_size=3)


def outcome(compare, left, right):
    try:
        return compare(left, right)
    except TypeError:
        return TypeError


@given(LISTS, LISTS, LISTS)
def test_comparisons_agree_with_those_of_lists(start, left, right):
    left, right = start + left, start + right
    for compare in OPERATORS:
        expected = outcome(compare, left, right)
        assert outcome(compare, share(left), share(right)) is expected
        assert outcome(compare, share(left), right) is expected
        assert outcome(compare, left, share(right)) is expected


@pytest.mark.parametrize("nan", [math.nan, (1, (math.nan,)), Decimal("NaN")])
def test_an_answer_that_hangs_on_the_identity_of_a_nan_is_refused(nan):
    array = SendableArray([0, nan])
    for ask in array.__contains__, array.index, array.count, array.remove:
        with pytest.raises(TypeError, match=r"two NaNs.*math\.isnan"):
            ask(nan)
    for other in SendableArray([0, nan]), [0, nan]:
        with pytest.raises(TypeError, match="two NaNs"):
            operator.eq(array, other)
    assert operator.eq(array, array)
    assert array != [1, nan]
    assert array != [0, (2, (math.nan,))]
    assert nan not in SendableArray([0.5, (2, (math.nan,)), "a"])


def test_a_list_may_shrink_while_it_is_compared():
    class Emptier:
        __hash__ = None

        def __eq__(self, other):
            plain.clear()
            return True

    plain = [Emptier(), 2, 3]
    assert SendableArray([1, 2, 3]) != plain


def test_two_cycles_are_a_recursion_error_and_leave_no_scope_held():
    left, right = SendableArray(), SendableArray()
    left.append(left)
    right.append(right)
    with pytest.raises(RecursionError):
        operator.eq(left, right)
    left.clear()
    right.clear()


def test_inequality_follows_the_equality_of_a_subclass():
    class Agreeable(SendableArray):
        __hash__ = None

        def __eq__(self, other):
            return True

    assert not operator.ne(Agreeable([1]), [2])
