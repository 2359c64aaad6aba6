"""Raw ``.node`` files give the answers that they give in Node.js. npm_addons.sh runs this."""

import asyncio
import os
import platform
from pathlib import Path

import pytest

import napi_py

pytestmark = pytest.mark.keeps_objects

PLATFORM = "linux-" + {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
SALT = "$2b$04$" + "." * 22


def addon(pattern):
    files = Path(os.environ["NODE_MODULES"]).glob(pattern.format(PLATFORM))
    (file,) = (file for file in files if "musl" not in str(file))
    return napi_py.load(file)


def test_bufferutil_unmasks_in_place():
    data = bytearray.fromhex("0102030405")
    addon("bufferutil/prebuilds/{}/*.node").unmask(data, bytes.fromhex("aabbccdd"))
    assert data.hex() == "abb9cfd9af"


def test_crc32():
    crc32, data = addon("@node-rs/crc32-{}-*/*.node").crc32, bytearray(b"1234")
    first = crc32(data)
    data[:] = b"56789"  # it must be resizable again
    assert crc32("123456789") == crc32(data, first) == 3421780262


def test_bcrypt_in_both_forms():
    bcrypt, answers = addon("bcrypt/prebuilds/{}/*.node"), []
    expected = SALT + "ini1L2hXWkegMV822DC6vks..mWmZHK"
    assert bcrypt.encrypt_sync("abc", SALT) == expected
    bcrypt.encrypt("abc", SALT, lambda error, value: answers.append((error, value)))
    napi_py.run_event_loop(60)
    assert answers == [(None, expected)]


def test_snappy_in_both_forms():
    async def compress():
        return await snappy.compress("hello")

    snappy = addon("@napi-rs/snappy-{}-*/*.node")
    assert bytes(snappy.compressSync("hello")).hex() == "051068656c6c6f"
    assert bytes(asyncio.run(compress())).hex() == "051068656c6c6f"
    with pytest.raises(napi_py.Error, match="corrupt input"):
        snappy.uncompress(b"\xff" * 6).result(60)


def test_exports_that_are_a_function_or_a_class():
    is_utf8 = addon("utf-8-validate/prebuilds/{}/*.node")
    assert (is_utf8("é".encode()), is_utf8(b"\xff")) == (True, False)
    sponge = addon("keccak/prebuilds/{}/*.node")()
    sponge.initialize(1088, 512)
    sponge.absorb(b"")
    assert bytes(sponge.squeeze(8)).hex() == "c5d2460186f7233c"


def test_xxhash_takes_and_gives_bigints():
    xxhash = addon("@node-rs/xxhash-{}-*/*.node")
    assert xxhash.xxh64("hello", napi_py.BigInt(1)) == 2584346877953614258
    assert xxhash.Xxh64().update("hello").digest() == 2794345569481354659


def test_lightningcss_calls_python_from_its_own_threads():
    async def read(_path):
        return ".a { width: 32px }"

    async def bundle():
        options = {"filename": "a.css", "minify": True, "resolver": {"read": read}}
        visitor = {"Length": lambda length: {"unit": "rem", "value": length.value / 16}}
        return await addon("lightningcss-{}-*/*.node").bundleAsync(options | {"visitor": visitor})

    assert bytes(asyncio.run(bundle()).code) == b".a{width:2rem}"


def test_leveldb_keeps_a_value(tmp_path):
    level = addon("classic-level/prebuilds/{}/*.node")
    database = level.db_init()
    level.db_open(database, tmp_path, {"createIfMissing": True}).result(60)
    level.db_put(database, "key", "value", {}).result(60)
    assert level.db_get(database, 0, "key", None).result(60) == "value"
    level.db_close(database).result(60)


def test_a_file_watcher_reports_and_can_be_unsubscribed(tmp_path):
    async def watch():
        events = asyncio.Queue()
        arguments = tmp_path, lambda _, found: events.put_nowait(found), {"backend": "inotify"}
        await watcher.subscribe(*arguments)
        (tmp_path / "new").touch()
        found = await asyncio.wait_for(events.get(), 60)
        await watcher.unsubscribe(*arguments)
        return napi_py.unshare(found)

    watcher = addon("@parcel/watcher-{}-*/*.node")
    assert asyncio.run(watch()) == [{"path": str(tmp_path / "new"), "type": "create"}]
    napi_py.run_event_loop(60)
