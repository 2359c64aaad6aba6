"""The handles that an extension makes in `napi_py_env()` with no scope."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from napi_py import SendableArray, _native, gc
from napi_py.jsnapi import VM, StringRef

#: Two batches of turns are kept at most.
MOST_KEPT = 513


@pytest.fixture(scope="module")
def extension(build_native):
    library = ctypes.PyDLL(build_native(Path(__file__).with_name("unscoped.c"), shared=True))
    library.make.restype = library.gather.restype = ctypes.py_object
    library.gather.argtypes = ctypes.py_object, ctypes.c_int
    return library


def handles():
    return _native.env_stats()["local_handles"]


def on_new_thread(function):
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(function).result()


@pytest.mark.bulky
def test_a_loop_of_calls_keeps_a_bounded_number_and_a_collection_frees_those(extension):
    def loop():
        kept = [extension.make() for _ in range(5000)]
        after_loop = handles()
        gc.collect()
        return len(set(map(id, kept))), after_loop <= MOST_KEPT, handles()

    assert on_new_thread(loop) == (5000, True, 0)


def test_a_call_from_another_line_frees_those_of_the_last(extension):
    def calls():
        extension.make()
        extension.make()
        extension.make()
        return handles()

    assert on_new_thread(calls) == 1


def test_a_function_that_has_not_returned_keeps_them_all(extension, scale):
    count = scale(3 * MOST_KEPT)

    def make_and_collect(calls=iter(range(count))):  # noqa: B008
        if next(calls) % MOST_KEPT == 1:
            gc.collect()
        return extension.make()

    def gather():
        return extension.gather(make_and_collect, count) + extension.gather(extension.make, count)

    assert [type(item) for item in on_new_thread(gather)] == [SendableArray] * 2 * count


def test_the_handles_of_jsnapi_in_the_same_env_are_left_alone(extension):
    def take_turns():
        words = []
        for word in "ab":
            extension.make()
            words.append(StringRef.NewFromUtf8(VM.current(), word))
        extension.gather(lambda: words.append(StringRef.NewFromUtf8(VM.current(), "c")), 1)
        gc.collect()
        return [word.to_python() for word in words]

    assert on_new_thread(take_turns) == ["a", "b", "c"]
