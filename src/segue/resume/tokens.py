"""A slightly high estimate of how many tokens a text takes, without a tokenizer."""

import math
from bisect import bisect

SMALLEST_BUDGET = 500
# What a chat API spends on a message besides its text.
PER_MESSAGE = 5
# The kind of a non-ASCII character, by the highest first byte that it has in UTF-8.
_SCRIPTS = {0xCD: "l", 0xCF: "m", 0xD3: "r", 0xDF: "m", 0xE2: "e", 0xED: "c", 0xFF: "e"}


def _kind(byte: int) -> str:
    if byte >= 0x80:
        return next(kind for last, kind in _SCRIPTS.items() if byte <= last)
    letter = chr(byte)
    if letter.isalpha():
        return "a" if letter.islower() else "A"
    return "0" if letter.isdigit() else letter if letter in " \n" else "."


_KINDS = "".join(map(_kind, range(256))).encode()
_CONTINUATIONS = bytes(range(0x80, 0xC0))
# Switches between letters and digits, or of case, make hashes and base64 take many tokens.
_WEIGHTS = {
    b"a": 0.26,
    b"A": 0.5,
    b"0": 0.55,
    b" ": 0.25,
    b"\n": 0.9,
    b".": 0.75,
    b"l": 2.6,  # accented Latin, raised since such languages' plain letters cost more too
    b"r": 0.8,  # Cyrillic
    b"m": 1.5,  # Greek, Hebrew, Arabic
    b"c": 1.7,  # Chinese, Japanese, Korean
    b"e": 3.0,  # emoji, symbols and other scripts
    b" 0": 0.7,
    b"aA": 0.9,
    b"a0": 0.9,
    b"0a": 0.9,
    b"A0": 0.9,
    b"0A": 0.9,
}
_MOST_CHARACTERS_IN_A_TOKEN = 4


def estimate(text: str) -> int:
    """The estimates of a text's lines add up to no less than that of the whole."""
    kinds = text.encode(errors="replace").translate(_KINDS, _CONTINUATIONS)
    return math.ceil(sum(kinds.count(kind) * weight for kind, weight in _WEIGHTS.items()))


def fits(text: str, budget: int) -> bool:
    return len(text) <= budget * _MOST_CHARACTERS_IN_A_TOKEN and estimate(text) <= budget


def head(text: str, budget: int) -> str:
    """The start of `text` that fits, ending with a line or a word where one ends in time."""
    if fits(text, budget):
        return text
    start = text[: max(budget, 0) * _MOST_CHARACTERS_IN_A_TOKEN]
    # Most texts are as dense in one part as in another, which saves the search.
    length = min(len(start), len(start) * budget // (estimate(start) + 1) * 97 // 100)
    if not budget * 0.9 <= estimate(start[:length]) <= budget:
        length = bisect(range(1, len(start) + 1), budget, key=lambda n: estimate(start[:n]))
    start = start[:length]
    end = next((at for gap in "\n " if (at := start.rfind(gap)) > len(start) * 0.8), len(start))
    return start[:end].rstrip()


def tail(text: str, budget: int) -> str:
    ending = text[-(max(budget, 0) * _MOST_CHARACTERS_IN_A_TOKEN + 1) :]
    return head(ending[::-1], budget)[::-1]


def shortened(text: str, budget: int) -> str:
    """`text`, or its start and its end with a mark between them."""
    if fits(text, budget):
        return text
    room = budget - estimate("\n[…]\n")
    mark = "\n[…]\n" if "\n" in text else " […] "
    return (head(text, room * 2 // 3) + mark + tail(text, room // 3)).strip()
