"""The rare conversions of numbers, which the extension leaves to Python."""

_WORD_BITS = 64


def magnitude_words(value: int) -> bytes:
    """The words of a BigInt, least significant first."""
    return abs(value).to_bytes((value.bit_length() // _WORD_BITS + 1) * 8, "little")


def from_words(words: bytes, negative: int) -> int:
    magnitude = int.from_bytes(words, "little")
    return -magnitude if negative else magnitude


def do_nothing() -> None:
    """Gives a greenlet its first Python frame, by which the extension tells it from others."""
