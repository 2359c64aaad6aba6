"""Makes gdb show what a ``napi_value`` holds. It is installed beside the library.

It only reads memory, so it works on core files and in any state of the program. The library lists
its layouts in csrc/inspect/debugger.c. The text follows that of ``ark_describe_value``.
"""

from __future__ import annotations

import itertools
import json
import struct
from collections.abc import Iterable, Iterator

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

LEVELS, ITEMS, BYTES, WORD = 3, 16, 200, 8


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


def word(address: int, size: int = WORD) -> int:
    return int.from_bytes(read(address, size), "little")


def c_text(address: int) -> str:
    return str(gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string())


class Heap:
    def __init__(self) -> None:
        self.facts: dict[str, int] = {}
        at = int(gdb.parse_and_eval("(unsigned long) &ark_private_debugger_facts"))
        while name := word(at):
            self.facts[c_text(name)] = word(at + WORD)
            at += 2 * WORD

    def get(self, address: int, member: str, size: int = WORD) -> int:
        return word(address + self.facts[member], size)

    def envs(self) -> Iterator[int]:
        env = word(word(self.facts["env_list_place"]))
        while env:
            yield env
            env = self.get(env, "env.next")

    def holder(self, env: int, token: int) -> tuple[str, int]:
        """The kind and address of the env's entry at the token's index, which may be 0."""
        facts = self.facts
        index = token & facts["TOKEN_INDEX_MASK"]
        if token & facts["REFERENCE_TAG"] != facts["REFERENCE_TAG"]:
            entry = self.get(env, "env.locals") + index * facts["local"]
            return "local", entry if index < self.get(env, "env.top", 4) else 0
        position = index + (1 << facts["FIRST_SEGMENT_BITS"])
        power = position.bit_length() - 1
        segments = self.get(env, "env.realm") + facts["realm.references.segments"]
        segment = word(segments + WORD * (power - facts["FIRST_SEGMENT_BITS"]))
        return "reference", segment and segment + (position - (1 << power)) * facts["reference"]

    def describe_handle(self, bits: int) -> str:
        facts = self.facts
        if bits >> 61 == facts["TOKEN_TAG"] >> 61:
            for env in self.envs():
                kind, entry = self.holder(env, bits)
                if entry and self.get(entry, f"{kind}.token") == bits:
                    return self.describe(self.get(entry, f"{kind}.content"))
        elif (
            bits >= facts["FIRST_INTEGER_WORD"]
            or facts["VALUE_UNDEFINED"] <= bits <= facts["VALUE_TRUE"]
        ):
            return self.describe(bits)
        return "<stale handle>" if bits else "<NULL handle>"

    def payload(self, cell: int) -> int:
        return word(cell) >> self.facts["CELL_PAYLOAD_SHIFT"]

    def is_a(self, value: int, *kinds: str) -> bool:
        is_cell = WORD <= value < self.facts["FIRST_LINK_WORD"]
        return is_cell and word(value, 1) in [self.facts[f"ark_kind_{kind}"] for kind in kinds]

    def kind_name(self, cell: int) -> str:
        descriptor = word(self.facts["cell_descriptors"] + WORD * word(cell, 1))
        return c_text(self.get(descriptor, "cell_descriptor.name"))

    def text(self, string: int) -> str:
        length = self.payload(string)
        start = read(string + self.facts["string.bytes"], min(length, BYTES))
        escaped = json.dumps(start.decode(errors="replace"), ensure_ascii=False)[1:-1]
        return escaped + "..." * (length > BYTES)

    def describe(self, value: int, level: int = 1) -> str:
        facts = self.facts
        if value >= facts["FIRST_DOUBLE_WORD"]:
            (number,) = struct.unpack("d", struct.pack("Q", value - facts["FIRST_DOUBLE_WORD"]))
            return repr(number).removesuffix(".0")
        if value >= facts["FIRST_INTEGER_WORD"]:
            return str(value - facts["ZERO_WORD"])
        if value < WORD:
            names = {facts[f"VALUE_{name.upper()}"]: name for name in ("null", "false", "true")}
            return names.get(value, "undefined")
        if self.is_a(value, "integer"):
            return str(struct.unpack("q", read(value + facts["wide_integer.integer"], WORD))[0])
        if self.is_a(value, "string"):
            return f'"{self.text(value)}"'
        if self.is_a(value, "bigint"):
            size = WORD * self.payload(value)
            digits = self.get(value, "bigint.words", size) if size <= BYTES else "..."
            return f"{'-' if word(value) & facts['BIGINT_NEGATIVE'] else ''}{digits}n"
        if not word(value) & facts["CELL_OBJECT"]:
            return f"<{self.kind_name(value)}>"
        return ("local " if word(value) & facts["CELL_LOCAL"] else "") + self.object(value, level)

    def object(self, cell: int, level: int) -> str:
        def listed(items: Iterable[str]) -> str:
            shown = list(itertools.islice(items, ITEMS + 1))
            return ", ".join([*shown[:ITEMS], "..."] if len(shown) > ITEMS else shown)

        def each(rows: Iterable[tuple[int, ...]], between: str = "") -> Iterator[str]:
            for row in rows:
                if level > LEVELS:
                    yield "..."
                    return
                parts = [self.describe(value, level + 1) for value in row]
                yield between.join([parts[0].strip('"'), parts[1]] if between == ": " else parts)

        if self.is_a(cell, "function"):
            sort = "class" if self.get(cell, "function.class_id") else "function"
            return f"{sort} {self.text(self.get(cell, 'function.name'))}"
        if its_class := self.get(self.payload(cell), "shape.class_function"):
            text = self.text(self.get(its_class, "function.name"))
        else:
            text = "Object" if self.is_a(cell, "object") else self.kind_name(cell)
        if self.is_a(cell, "array", "tuple", "coded"):
            length = self.get(cell, f"{'array' if self.is_a(cell, 'array') else 'tuple'}.length", 4)
            text += f"({length}) [{listed(each((self.item(cell, i),) for i in range(length)))}]"
        elif self.facts["ark_kind_map"] <= word(cell, 1) <= self.facts["ark_kind_concurrent_map"]:
            table = self.get(cell, "map.table")
            count = table and self.get(table, "table.count", 4)
            text += f"({count}) {{{listed(each(self.entries(table), ' => ')) if count else ''}}}"
        elif self.is_a(cell, "typed_array"):
            text += f"({self.get(cell, 'buffer_view.length', 4)})"
        properties = listed(each(self.properties(cell), ": "))
        return f"{text} {{{properties}}}" if properties or self.is_a(cell, "object") else text

    def vector_item(self, vector: int, index: int) -> int:
        is_stored = vector and index < self.payload(vector)
        return self.get(vector + WORD * index, "vector.items") if is_stored else 0

    def item(self, cell: int, index: int) -> int:
        if not self.is_a(cell, "array"):
            return self.get(cell + WORD * index, "tuple.items")
        start = self.get(cell, "array.start", 4)
        return self.vector_item(self.get(cell, "array.store"), start + index)

    def entries(self, table: int) -> Iterator[tuple[int, ...]]:
        def is_link(value: int) -> bool:
            return value >> 48 == self.facts["FIRST_LINK_WORD"] >> 48

        width = self.get(table, "table.width", 1)
        for position in range(self.get(table, "table.first", 4), self.get(table, "table.used", 4)):
            key = self.get(table + WORD * width * position, "table.entries")
            holder, value = (
                table,
                self.get(table + WORD * (width * position + width - 1), "table.entries"),
            )
            while width == 2 and is_link(value) and not is_link(key):
                holder = self.get(holder, "table.successor")
                value = self.get(holder + WORD * (2 * (value & 0xFFFFFFFF) + 1), "table.entries")
            if not is_link(key) and value != self.facts["VALUE_REMOVED"]:
                yield (key, value)[:width]

    def properties(self, cell: int) -> Iterator[tuple[int, ...]]:
        shape = self.payload(cell)
        words = self.get(shape, "shape.words", 4)
        first = self.get(shape, "shape.table") + self.facts["property_table.entries"]
        for index in range(self.get(shape, "shape.count", 4)):
            entry = first + index * self.facts["property"]
            key, place = self.get(entry, "property.key"), self.get(entry, "property.word", 4)
            is_vestige = self.get(entry, "property.traits", 1) & self.facts["PROPERTY_VESTIGE"]
            if key == self.facts["VALUE_REMOVED"] or is_vestige:
                continue
            if place < words:
                yield key, word(cell + WORD * place)
            else:
                yield key, self.vector_item(word(cell + WORD * (words - 1)), place - words)


class HandlePrinter:
    def __init__(self, bits: int) -> None:
        self._bits = bits

    def to_string(self) -> str:
        try:
            return Heap().describe_handle(self._bits)
        except gdb.error:  # the library is not loaded yet, or a thread has stopped in mid-change
            return hex(self._bits)


def find_printer(value: gdb.Value) -> HandlePrinter | None:
    its_type = value.type.strip_typedefs()
    if its_type.code != gdb.TYPE_CODE_PTR or value.is_optimized_out:
        return None
    is_handle = its_type.target().strip_typedefs().tag in ("napi_value__", "napi_ref__")
    return HandlePrinter(int(value)) if is_handle else None


gdb.pretty_printers.append(find_printer)
