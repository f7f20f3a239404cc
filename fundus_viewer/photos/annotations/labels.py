"""What people call the disc and the cup."""

import re
from typing import Literal

Part = Literal["disc", "cup", "rim"]

# In this order, since "OD" also names the right eye, as in "cup OD".
_WORDS: list[tuple[Part, str]] = [
    ("cup", r"cup|\boc\b|cava[tcç]|kavation|\bcopa\b|视杯|視杯|陥凹"),
    ("rim", r"\brim\b|retinalrim|\bnrr\b"),
    ("disc", r"dis[ck]|disque|\bonh\b|\bpapill?[ae]\b|optic ?nerve|视盘|視盤|乳頭|^(od|optic od)( \d+)?$"),
]
# What is at or of the disc, but is not the disc.
_OTHER_THINGS = re.compile(
    r"h[ae]{1,2}m|atroph|vessel|drusen|\bpit\b|notch|cent(re|er)|\bloc\b|box|ratio|fib(re|er)|discard"
)


def part_named(label: str) -> Part | None:
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).casefold()))
    if _OTHER_THINGS.search(words):
        return None
    return next((part for part, pattern in _WORDS if re.search(pattern, words)), None)
