import pytest

from napi_py import FieldTypeError, SendableArray


def test_append_index_iterate(scale):
    count = scale(1000)
    array = SendableArray(range(count))
    array.append("end")
    array[0], array[-2] = "first", None
    assert len(array) == count + 1
    assert (array[0], array[-1]) == ("first", "end")
    assert list(array) == ["first", *range(1, count - 1), None, "end"]


@pytest.mark.parametrize("index", [2, -3, 2**40, 2**80])
def test_an_index_out_of_range(index):
    array = SendableArray([1, 2])
    with pytest.raises(IndexError):
        array[index]
    with pytest.raises(IndexError):
        array[index] = 0
    assert list(array) == [1, 2]


def test_an_item_that_is_not_sendable_is_refused():
    array = SendableArray([1])
    with pytest.raises(FieldTypeError, match=r"list is not sendable.*share"):
        array.append([])
    assert list(array) == [1]


def test_a_finished_iterator_stays_finished():
    array = SendableArray()
    iterator = iter(array)
    assert list(iterator) == []
    array.append(1)
    assert list(iterator) == []


def test_repr_stops_at_a_cycle():
    array = SendableArray([1])
    array.append(array)
    assert repr(array) == "SendableArray([1, SendableArray(...)])"
