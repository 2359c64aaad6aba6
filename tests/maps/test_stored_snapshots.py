"""Snapshots as each version of the format wrote them. Add new samples; never change these."""

import array
import base64
import datetime as dt
import enum
import io
import pickle
import uuid
from decimal import Decimal
from typing import NamedTuple

import pytest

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
VALUES_2_PROTOCOL_0 = """
Y25hcGlfcHkKZnJvbV9zbmFwc2hvdApwMAooSTIKKGxwMQooVlNlbmRhYmxlTWFwCnAyCk4odHRwMwphKFZTZW5kYWJsZUFy
cmF5CnA0Ck4odHRwNQphKFZvYmplY3QKcDYKY19fbWFpbl9fCkFjY291bnQKcDcKKFZvd25lcgpwOApWcGFyZW50CnA5CnRw
MTAKdHAxMQphKFZJbnQxNkFycmF5CnAxMgpOKHR0cDEzCmEoVkJpdFZlY3RvcgpwMTQKTih0dHAxNQphKFZ0dXBsZQpwMTYK
Y19fbWFpbl9fClBhaXIKcDE3Cih0dHAxOAphKFZTZW5kYWJsZUFycmF5QnVmZmVyCnAxOQpOKHR0cDIwCmEoZzE2Ck4odHRw
MjEKYVYIAlx1MDAwMAg0dmFsdWVzXHUwMDBhPGFjY291bnQSPG51bWJlcnNcdTAwMWEkYml0cyIBDgMLEyobIyszO0NLU1tj
Alx1MDAwMBxhZGEIAwMyASEEAmshBQJzOgYBewcCB1x1MDAwMFx1MDAwMFx1MDAwMFx1MDAwMFx1MDAwMFx1MDAwMPg/FMOp
CnAyMgoobHAyMwpjX19tYWluX18KUm9sZQpwMjQKKEkyCnRwMjUKUnAyNgphY19fbWFpbl9fCkFjY2VzcwpwMjcKKEkzCnRw
MjgKUnAyOQphZzI3CihJOQp0cDMwClJwMzEKYWNfX2J1aWx0aW5fXwpmcm96ZW5zZXQKcDMyCigobHAzMwpjY29weV9yZWcK
X3JlY29uc3RydWN0b3IKcDM0CihnMTcKY19fYnVpbHRpbl9fCnR1cGxlCnAzNQooSTEKKE5JMDEKRjAuNQp0cDM2CnRwMzcK
dHAzOApScDM5CmFnMjQKKEkxCnRwNDAKUnA0MQphdHA0MgpScDQzCmFjZGF0ZXRpbWUKZGF0ZQpwNDQKKGNfY29kZWNzCmVu
Y29kZQpwNDUKKFYH6wECCnA0NgpWbGF0aW4xCnA0Nwp0cDQ4ClJwNDkKdHA1MApScDUxCmFjZGF0ZXRpbWUKZGF0ZXRpbWUK
cDUyCihnNDUKKFYH6wsHAR5cdTAwMDBcdTAwMDBcdTAwMDBcdTAwMDAKcDUzCmc0Nwp0cDU0ClJwNTUKY2RhdGV0aW1lCnRp
bWV6b25lCnA1NgooY2RhdGV0aW1lCnRpbWVkZWx0YQpwNTcKKEktMQpJNjg0MDAKSTAKdHA1OApScDU5ClZFU1QKcDYwCnRw
NjEKUnA2Mgp0cDYzClJwNjQKYWNkYXRldGltZQp0aW1lCnA2NQooZzQ1CihWAQIDXHUwMDAwXHUwMDAwBApwNjYKZzQ3CnRw
NjcKUnA2OAp0cDY5ClJwNzAKYWc1NwooSS0xCkkyCkkzCnRwNzEKUnA3MgphY2RlY2ltYWwKRGVjaW1hbApwNzMKKFYxLjUw
CnA3NAp0cDc1ClJwNzYKYWczNAooY3V1aWQKVVVJRApwNzcKY19fYnVpbHRpbl9fCm9iamVjdApwNzgKTnRwNzkKUnA4MAoo
ZHA4MQpWaW50CnA4MgpJNwpzYmFMLTExODA1OTE2MjA3MTc0MTEzMDM0MjRMCmFnNDUKKFb/CnA4MwpnNDcKdHA4NApScDg1
CmFW6enp6enp6enp6enp6enp6enp6enp6enp6enp6enp6enp6enp6enp6QpwODYKYWc0NQooVlx1MDAwMApwODcKZzQ3CnRw
ODgKUnA4OQphZzQxCmFnNDUKKFYBXHUwMDAwAlx1MDAwMApwOTAKZzQ3CnRwOTEKUnA5MgphdHA5MwpScDk0Ci4=
"""
VALUES_2_PROTOCOL_5 = """
gAWV1AIAAAAAAACMB25hcGlfcHmUjA1mcm9tX3NuYXBzaG90lJOUKEsCXZQojAtTZW5kYWJsZU1hcJROKYeUjA1TZW5kYWJs
ZUFycmF5lE4ph5SMBm9iamVjdJSMCF9fbWFpbl9flIwHQWNjb3VudJSTlIwFb3duZXKUjAZwYXJlbnSUhpSHlIwKSW50MTZB
cnJheZROKYeUjAlCaXRWZWN0b3KUTimHlIwFdHVwbGWUaAmMBFBhaXKUk5Qph5SME1NlbmRhYmxlQXJyYXlCdWZmZXKUTimH
lGgUTimHlGVDWQgCAAg0dmFsdWVzCjxhY2NvdW50EjxudW1iZXJzGiRiaXRzIgEOAwsTKhsjKzM7Q0tTW2MCABxhZGEIAwMy
ASEEAmshBQJzOgYBewcCBwAAAAAAAPg/FMOplF2UKGgJjARSb2xllJOUSwKFlFKUaAmMBkFjY2Vzc5STlEsDhZRSlGgiSwmF
lFKUKGgWSwFOiEc/4AAAAAAAAIeUhpSBlGgeSwGFlFKUkZSMCGRhdGV0aW1llIwEZGF0ZZSTlEMEB+sBApSFlFKUaC2MCGRh
dGV0aW1llJOUQwoH64sHAR4AAAAAlGgtjAh0aW1lem9uZZSTlGgtjAl0aW1lZGVsdGGUk5RK/////0owCwEASwCHlFKUjANF
U1SUhpRSlIaUUpRoLYwEdGltZZSTlEMGAQIDAAAElIWUUpRoOUr/////SwJLA4eUUpSMB2RlY2ltYWyUjAdEZWNpbWFslJOU
jAQxLjUwlIWUUpSMBHV1aWSUjARVVUlElJOUKYGUfZSMA2ludJRLB3NiigkAAAAAAAAAAMBDAf+UjFDDqcOpw6nDqcOpw6nD
qcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqZRDAQCU
aCtDBAEAAgCUZXSUUpQu
"""
VALUES_3_PROTOCOL_0 = """
Y25hcGlfcHkKZnJvbV9zbmFwc2hvdApwMAooSTMKKChWU2VuZGFibGVNYXAKcDEKTih0dHAyCihWU2VuZGFibGVBcnJheQpw
MwpOKHR0cDQKKFZvYmplY3QKcDUKKGNfX21haW5fXwpBY2NvdW50CnA2ClZfX21haW5fXwpwNwpWQWNjb3VudApwOAp0cDkK
KFZvd25lcgpwMTAKVnBhcmVudApwMTEKdHAxMgp0cDEzCihWSW50MTZBcnJheQpwMTQKTih0dHAxNQooVkJpdFZlY3Rvcgpw
MTYKTih0dHAxNwooVnR1cGxlCnAxOAooY19fbWFpbl9fClBhaXIKcDE5Cmc3ClZQYWlyCnAyMAp0cDIxCihWbGVmdApwMjIK
VnJpZ2h0CnAyMwp0cDI0CnRwMjUKKFZTZW5kYWJsZUFycmF5QnVmZmVyCnAyNgpOKHR0cDI3CihnMTgKTih0dHAyOAp0cDI5
ClYIAlx1MDAwMAg0dmFsdWVzXHUwMDBhPGFjY291bnQSPG51bWJlcnNcdTAwMWEkYml0cyIBDgMLEyobIyszO0NLU1tjAlx1
MDAwMBxhZGEIAwMyASEEAmshBQJzOgYBewcCB1x1MDAwMFx1MDAwMFx1MDAwMFx1MDAwMFx1MDAwMFx1MDAwMPg/FMOpznRj
dgpwMzAKKChWbWVtYmVyCnAzMQooY19fbWFpbl9fClJvbGUKcDMyCmc3ClZSb2xlCnAzMwp0cDM0ClZBRE1JTgpwMzUKdHAz
NgooVmZsYWdzCnAzNwooY19fbWFpbl9fCkFjY2VzcwpwMzgKZzcKVkFjY2VzcwpwMzkKdHA0MApJMApWUkVBRApwNDEKVldS
SVRFCnA0Mgp0cDQzCihnMzcKZzQwCkk4Cmc0MQp0cDQ0CihWZnJvemVuc2V0CnA0NQooVm5hbWVkdHVwbGUKcDQ2CihnMTkK
ZzcKZzIwCnRwNDcKZzI0CkkxCihnMTgKTkkwMQpGMC41CnRwNDgKdHA0OQooZzMxCmczNApWVVNFUgpwNTAKdHA1MQp0cDUy
CihWZGF0ZQpwNTMKVjIwMjctMDEtMDIKcDU0CnRwNTUKKFZkYXRldGltZQpwNTYKVjIwMjctMTEtMDdUMDE6MzA6MDAtMDU6
MDAKcDU3CkkxCk5WRVNUCnA1OAp0cDU5CihWdGltZQpwNjAKVjAxOjAyOjAzLjAwMDAwNApwNjEKSTAKTk50cDYyCihWdGlt
ZWRlbHRhCnA2MwpJLTEKSTIKSTMKdHA2NAooVkRlY2ltYWwKcDY1ClYxLjUwCnA2Ngp0cDY3CihWVVVJRApwNjgKVjAwMDAw
MDAwLTAwMDAtMDAwMC0wMDAwLTAwMDAwMDAwMDAwNwpwNjkKdHA3MApMLTExODA1OTE2MjA3MTc0MTEzMDM0MjRMCmNfY29k
ZWNzCmVuY29kZQpwNzEKKFb/CnA3MgpWbGF0aW4xCnA3Mwp0cDc0ClJwNzUKVunp6enp6enp6enp6enp6enp6enp6enp6enp
6enp6enp6enp6enp6ekKcDc2Cmc3MQooVlx1MDAwMApwNzcKZzczCnRwNzgKUnA3OQpnNTEKZzcxCihWAVx1MDAwMAJcdTAw
MDAKcDgwCmc3Mwp0cDgxClJwODIKdHA4Mwp0cDg0ClJwODUKLg==
"""
VALUES_3_PROTOCOL_5 = """
gAWVMAMAAAAAAACMB25hcGlfcHmUjA1mcm9tX3NuYXBzaG90lJOUKEsDKIwLU2VuZGFibGVNYXCUTimHlIwNU2VuZGFibGVB
cnJheZROKYeUjAZvYmplY3SUjAhfX21haW5fX5SMB0FjY291bnSUk5RoCGgJh5SMBW93bmVylIwGcGFyZW50lIaUh5SMCklu
dDE2QXJyYXmUTimHlIwJQml0VmVjdG9ylE4ph5SMBXR1cGxllGgIjARQYWlylJOUaAhoFYeUjARsZWZ0lIwFcmlnaHSUhpSH
lIwTU2VuZGFibGVBcnJheUJ1ZmZlcpROKYeUaBROKYeUdJRDXQgCAAg0dmFsdWVzCjxhY2NvdW50EjxudW1iZXJzGiRiaXRz
IgEOAwsTKhsjKzM7Q0tTW2MCABxhZGEIAwMyASEEAmshBQJzOgYBewcCBwAAAAAAAPg/FMOpznRjdpQojAZtZW1iZXKUaAiM
BFJvbGWUk5RoCGgih5SMBUFETUlOlIeUKIwFZmxhZ3OUaAiMBkFjY2Vzc5STlGgIaCiHlEsAjARSRUFElIwFV1JJVEWUdJQo
aCdoKksIaCt0lIwJZnJvemVuc2V0lCiMCm5hbWVkdHVwbGWUaBZoCGgVh5RoGksBKGgUTohHP+AAAAAAAAB0lHSUaCFoJIwE
VVNFUpSHlIeUjARkYXRllIwKMjAyNy0wMS0wMpSGlCiMCGRhdGV0aW1llIwZMjAyNy0xMS0wN1QwMTozMDowMC0wNTowMJRL
AU6MA0VTVJR0lCiMBHRpbWWUjA8wMTowMjowMy4wMDAwMDSUSwBOTnSUKIwJdGltZWRlbHRhlEr/////SwJLA3SUjAdEZWNp
bWFslIwEMS41MJSGlIwEVVVJRJSMJDAwMDAwMDAwLTAwMDAtMDAwMC0wMDAwLTAwMDAwMDAwMDAwN5SGlIoJAAAAAAAAAADA
QwH/lIxQw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOp
w6nDqcOpw6nDqcOpw6mUQwEAlGg1QwQBAAIAlHSUdJRSlC4=
"""


class Account(Sendable):
    owner: str
    parent: object = None


class Pair(NamedTuple):
    left: object
    right: object


class Role(enum.Enum):
    USER = enum.auto()
    ADMIN = enum.auto()


class Access(enum.IntFlag):
    READ = enum.auto()
    WRITE = enum.auto()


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


@pytest.mark.parametrize(
    "sample",
    [VALUES_2_PROTOCOL_0, VALUES_2_PROTOCOL_5, VALUES_3_PROTOCOL_0, VALUES_3_PROTOCOL_5],
    ids=["2-0", "2-5", "3-0", "3-5"],
)
def test_every_kind_of_immutable_value_still_loads(sample):
    value = Unpickler(io.BytesIO(base64.b64decode(sample))).load()
    zone = dt.timezone(dt.timedelta(hours=-5), "EST")
    fold = int(sample != VALUES_2_PROTOCOL_0)  # which never had it
    expected = [
        *(Role.ADMIN, Access.READ | Access.WRITE, Access(9), Pair(Role.USER, (1.5, "é"))),
        *(dt.date(2027, 1, 2), dt.datetime(2027, 11, 7, 1, 30, fold=fold, tzinfo=zone)),
        *(dt.time(1, 2, 3, 4), dt.timedelta(-1, 2, 3), Decimal("1.50"), uuid.UUID(int=7)),
        *(-(2**70), b"\xff", "é" * 40),
    ]
    loaded = list(value["values"])
    assert set(map(repr, loaded.pop(4))) == {repr(Pair(1, (None, True, 0.5))), repr(Role.USER)}
    assert repr(loaded) == repr(expected)
    assert (type(value["account"]), value["account"].owner) == (Account, "ada")
    assert (list(value["numbers"]), list(value["bits"])) == ([1, 2], [0, 0])
