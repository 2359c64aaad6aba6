"""Notice that a build option has put a prefix or a suffix on the library's names."""

from collections import Counter
from collections.abc import Iterator

from napi_py.lint._findings import Code, Finding
from napi_py.lint._script import Entry

_LONGEST_AFFIX = 32


def find_renaming(
    listed: int, unmatched: list[Entry], unlisted: list[str]
) -> tuple[Finding, set[str]] | None:
    """One finding, and the names that it stands for, if one change explains half of the map."""
    needed = max(2, listed / 2)
    if min(len(unmatched), len(unlisted)) < needed:
        return None
    by_stem = {stem: (form, e) for e in unmatched for form, stem in _listed_stems(e.pattern)}
    pairs = [
        ((by_stem[stem][0], name.replace(stem, "*", 1)), by_stem[stem][1], name)
        for name in sorted(unlisted)
        for cut in range(min(len(name), _LONGEST_AFFIX))
        for stem in {name[cut:], name[: len(name) - cut]}
        if stem in by_stem
    ]
    for change, count in Counter(pair[0] for pair in pairs).most_common(1):
        if count >= needed:
            renamed = {entry: name for forms, entry, name in pairs if forms == change}
            first = next(entry for entry in unmatched if entry in renamed)
            summary = first.finding(
                Code.RENAMED_SYMBOLS,
                f"{count} names are listed as '{change[0]}' but spelt '{change[1]}' in the code",
                "check without the option that renames them, or generate the map with it",
                renamed[first],
            )
            return summary, {*(entry.pattern for entry in renamed), *renamed.values()}
    return None


def _listed_stems(name: str) -> Iterator[tuple[str, str]]:
    """The name, and the name less its first or last word, each after a glob for what was cut."""
    yield "*", name
    if "_" in name:
        first, _, rest = name.partition("_")
        yield f"{first}_*", rest
        rest, _, last = name.rpartition("_")
        yield f"*_{last}", rest
