"""Snapshots as each version of the format wrote them. Add new samples; never change these."""

import array
import base64
import datetime as dt
import io
import pickle
from typing import NamedTuple

import napi_py
from napi_py import Sendable, same

VERSION_2 = """
gASVdQIAAAAAAACMB25hcGlfcHmUjA1mcm9tX3NuYXBzaG90lJOUKEsCXZQojAtTZW5kYWJsZU1hcJROKYeUjAZvYmplY3SU
jAhfX21haW5fX5SMB0FjY291bnSUk5SMBW93bmVylIwGcGFyZW50lIaUh5SMBXR1cGxllGgHjARQYWlylJOUKYeUjAtTZW5k
YWJsZVNldJROKYeUjA1Db25jdXJyZW50TWFwlE4ph5SMDVNlbmRhYmxlQXJyYXmUTimHlGgGTowBa5SFlIeUjApJbnQxNkFy
cmF5lE4ph5SME1NlbmRhYmxlQXJyYXlCdWZmZXKUTimHlIwJQml0VmVjdG9ylE4ph5RoDk4ph5RlQ5gMAgAUPGFjY291bnQK
JHBhaXISHHNldBosY2FjaGUiJGxpc3QqLHBsYWluMiR2aWV3OjRidWZmZXJCJGJpdHNKLHRleHRzUgEAHGFkYQoCAgpaAwED
BAIRBwAAAAAAAAAABQIYCAYAFMOpBwNCIREIAQsJAhMxBQgsw6ntoIAtw6ntoIAGGyO5JRDx/////////wEKAyszAJRdlCiM
CGRhdGV0aW1llIwEZGF0ZZSTlEMEB+sBApSFlFKUQwQBAAIAlEMBBZSMRnh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4
eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHiUjEZ4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4
eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4lEMBeJSKCQAAAAAAAAAAQGV0lFKULg==
"""


class Account(Sendable):
    owner: str
    parent: object = None


class Pair(NamedTuple):
    left: object
    right: object


class Unpickler(pickle.Unpickler):
    """The samples were written by a script, whose classes were in its main module."""

    def find_class(self, module, name):
        return globals()[name] if module == "__main__" else super().find_class(module, name)


def test_version_2_still_loads():
    value = Unpickler(io.BytesIO(base64.b64decode(VERSION_2))).load()
    account = value["account"]
    assert (type(account), account.owner, same(account.parent, account)) == (Account, "ada", True)
    assert same(value["pair"].left, account)
    assert same(value["view"].buffer, value["buffer"])
    assert (type(value["pair"]), type(value["cache"]), type(value["view"])) == (
        Pair,
        napi_py.ConcurrentMap,
        napi_py.Int16Array,
    )
    assert (value["pair"].right, value["plain"].k) == ((b"x", 2**70, None), "é")
    expected = {
        "set": {dt.date(2027, 1, 2)},
        "cache": {1: 0.0},
        "list": [True, None],
        "buffer": bytearray(b"\1\0\2\0"),
        "view": array.array("h", [2]),
        "bits": [1, 0, 1],
        "texts": ["é\ud800"] * 3 + ["x" * 70] * 2 + [-300, False, 2**53 - 1],
    }
    assert repr({key: napi_py.unshare(value[key]) for key in expected}) == repr(expected)
