"""What an entry that matches nothing may have been meant to match."""

from collections.abc import Iterator
from functools import cached_property

from napi_py.lint._cxx_names import take_apart
from napi_py.lint._demangle import is_mangled
from napi_py.lint._inputs import Inputs
from napi_py.lint._script import Entry
from napi_py.lint._suggest import Suggester


class NearMisses:
    """Looks among the names that no entry spells out. `patient` lifts the limit on searches."""

    def __init__(self, inputs: Inputs, *, patient: bool = False) -> None:
        self._inputs = inputs
        self._names = Suggester(self._texts(), patient=patient)
        self._stems = Suggester(self._glob_stems(), patient=patient)

    def closest(self, entry: Entry) -> str | None:
        if entry.is_glob:
            stem = entry.pattern.rstrip("*")
            found = self._stems.closest(stem)
            if not found or found.endswith("::") != stem.endswith("::"):
                return None
            return found + entry.pattern.removeprefix(stem)
        if entry.language != "C" and entry.pattern in self._inputs.known.names:
            return self._inputs.text_of(entry.pattern)
        return self._names.closest(entry.pattern)

    @cached_property
    def _by_glob(self) -> list[str]:
        """The right name may be exported all the same, by the glob of an older node."""
        claims = self._inputs.claims
        return [name for name, entry in claims.items() if entry.is_global and entry.is_glob]

    def _texts(self) -> Iterator[str]:
        names = [*self._inputs.unlisted, *self._by_glob]
        yield from names
        yield from self._inputs.texts(names)

    def _glob_stems(self) -> Iterator[str]:
        inputs = self._inputs
        assert inputs.script
        names = [*inputs.unlisted, *(self._by_glob if len(inputs.script.nodes) > 1 else ())]
        names = [n for n in names if n not in inputs.declared or inputs.declared[n].required]
        for name, text in zip(names, inputs.texts(names), strict=True):
            if is_mangled(name):
                parts = take_apart(text)
                yield from (parts.plain, f"{parts.scope}::")
            else:
                yield name
                yield from (name[: at + 1] for at, letter in enumerate(name) if letter == "_")
