"""The text by which ``extern "C++"`` entries refer to symbols."""

import re
import subprocess
from collections.abc import Iterable

from napi_py.lint._findings import InputError
from napi_py.lint._script import Language, Linker

# How lld's demangler departs from that of GNU ld.
_SPELLINGS = {
    "decltype(nullptr)": "std::nullptr_t",
    "TLS wrapper function for": "thread-local wrapper routine for",
    "TLS init function for": "thread-local initialization routine for",
}


def is_mangled(name: str) -> bool:
    return name.startswith("_Z")


def _spelt_for_lld(text: str) -> str:
    for ld, lld in _SPELLINGS.items():
        text = text.replace(ld, lld)
    return text.replace("> >", ">>").replace("> >", ">>")  # twice, since they overlap


def _spelt_for_ld(text: str) -> str:
    for ld, lld in _SPELLINGS.items():
        text = text.replace(lld, ld)
    return re.sub(r"(?<!operator)>(?=>)", "> ", text)


def respelt(text: str, linker: Linker) -> str:
    """A demangled name as `linker` spells it."""
    return _spelt_for_ld(text) if linker == "ld" else _spelt_for_lld(text)


class Demangler:
    """Runs ``c++filt``, which shares its code with GNU ld, once for each batch of new names."""

    def __init__(self) -> None:
        self._texts: dict[Language, dict[str, str]] = {"C++": {}, "Java": {}}

    def invent(self, text: str, language: Language) -> str:
        """A made-up mangled name that demangles to `text`."""
        name = f"_Z\1{text.encode('utf-8', 'surrogateescape').hex()}"
        for texts in self._texts.values():
            texts.setdefault(name, name)
        self._texts[language][name] = _spelt_for_ld(text)
        return name

    def texts(self, names: Iterable[str], language: Language, linker: Linker) -> list[str]:
        """The text of each name. One that is not mangled is its own text."""
        names = list(names)
        if language == "C":
            return names
        known = self._texts[language]
        new = [name for name in names if name not in known and is_mangled(name)]
        if new := [name for name in new if name.isprintable()]:
            plain = [name for name in new if name.isascii()]
            for batch in filter(None, (plain, [name for name in new if not name.isascii()])):
                known.update(zip(batch, _run_cxxfilt(batch, language), strict=True))
        texts = [known.get(name, name) for name in names]
        return (
            texts if linker == "ld" or not texts else _spelt_for_lld("\0".join(texts)).split("\0")
        )


def _run_cxxfilt(names: list[str], language: Language) -> list[str]:
    # Without -i, c++filt spells out std::ostream and its kin, as no linker does.
    command = ["c++filt", "-i", "-n", *(["-s", "java"] if language == "Java" else [])]
    # On its standard input, c++filt ends a name at the first byte that is not ASCII.
    piped, arguments = (names, []) if names[0].isascii() else ([], [*map(str.encode, names)])
    try:
        run = subprocess.run(
            [*command, *arguments], input="\n".join(piped).encode(), capture_output=True
        )
    except OSError as error:
        message = f"cannot run c++filt to read C++ names: {error.strerror}; install binutils"
        raise InputError(message) from None
    texts = run.stdout.decode("utf-8", "surrogateescape").removesuffix("\n").split("\n")
    if run.returncode or len(texts) != len(names):
        raise InputError(f"c++filt failed: {run.stderr.decode(errors='replace').strip()}")
    return texts
