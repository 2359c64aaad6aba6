"""Snapshots as each version of the format wrote them. Add new samples; never change these."""

import array
import base64
import datetime as dt
import io
import pickle
from typing import NamedTuple

import napi_py
from napi_py import Sendable, gc, jsnapi, lint, same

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
# 0.1.0 named these classes by their private modules.
OWN_CLASSES_OF_0_1_0 = """
gASV3AEAAAAAAACMB25hcGlfcHmUjA1mcm9tX3NuYXBzaG90lJOUKEsCXZQojA1TZW5kYWJsZUFycmF5lE4ph5SMBXR1cGxl
lIwObmFwaV9weS5fbGVha3OUjAVVc2FnZZSTlCmHlGgGaAeMB0hhbmRsZXOUk5Qph5RoBmgHjARTdGVwlJOUKYeUaAZoB4wE
UGF0aJSTlCmHlGgGaAeMBkNlbnN1c5STlCmHlGgGjApuYXBpX3B5LmdjlIwFU3RhdHOUk5Qph5SMC1NlbmRhYmxlTWFwlE4p
h5RlQ1MLAgAKChIaIioyAwsTGwEDESExAgURITFBUQMCFC5hDEIEAyxwcm94eQg6BQNCSlIGCgERITFBUWFxgQGRAQABGgcC
DEEKBwJxEgcCLXByb3h5EZRdlCiMFG5hcGlfcHkuX2ZpZWxkX3R5cGVzlIwPU2hhcmVkRmllbGRUeXBllJOUSwOFlFKUjBpu
YXBpX3B5LmpzbmFwaS5fcHJvcGVydGllc5SMDFNlbmRhYmxlVHlwZZSTlEsBhZRSlIwWbmFwaV9weS5saW50Ll9maW5kaW5n
c5SMBENvZGWUk5SMCm5vdC1saXN0ZWSUhZRSlGgAjAhQcmlvcml0eZSTlEsAhZRSlGV0lFKULg==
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


def test_the_packages_own_named_tuples_and_enums_of_0_1_0_still_load():
    usage, handles, step = gc.Usage(1, 2, 3), gc.Handles(1, 2, 3, 4, 5), gc.Step(".a", "B")
    expected = [
        usage,
        handles,
        step,
        gc.Path("proxy", None, [step]),
        gc.Census({"A": usage}, {7: handles}, {"proxy": 1}),
        gc.Stats(*range(10)),
        jsnapi.SharedFieldType.NUMBER | jsnapi.SharedFieldType.STRING,
        jsnapi.SendableType.OBJECT,
        lint.Code.NOT_LISTED,
        napi_py.Priority.HIGH,
    ]
    loaded = napi_py.unshare(pickle.loads(base64.b64decode(OWN_CLASSES_OF_0_1_0)))
    assert loaded == expected
    assert list(map(type, loaded)) == list(map(type, expected))
    assert b"napi_py._" not in pickle.dumps(napi_py.by_value(napi_py.share(loaded)))
