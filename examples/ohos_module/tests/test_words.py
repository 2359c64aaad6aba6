"""Run from the folder that holds build/libentry.so."""

import asyncio
import logging

import pytest

import napi_py


@pytest.fixture
def words(load_module):
    return load_module("build/libentry.so")


def add_line(tally):
    return tally.add("to be or not to be")


def test_workers_add_to_one_tally(words):
    tally = words.Tally()
    with napi_py.TaskPool(2) as pool:
        assert sum(pool.map(add_line, [tally] * 10)) == 60
    assert tally.count("be") == 20


def test_a_promise_gives_the_count_and_the_log_hides_the_text(words, caplog):
    async def main():
        return await words.Tally().addLater("top secret")

    with caplog.at_level(logging.INFO, "hilog.words"):
        assert asyncio.run(main()) == 2
    assert caplog.messages == ["counted 2 words in <private>"]


def test_a_number_is_refused(words):
    with pytest.raises(napi_py.Error, match="Need string"):
        words.Tally().add(5)


def test_the_language_comes_from_the_settings(words):
    with napi_py.stand_in("ets/Settings", {"language": lambda: "en"}):
        assert words.language() == "en"
