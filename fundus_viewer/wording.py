"""Small turns of phrase that messages share."""


def counted(count: int, noun: str) -> str:
    """1 eye, 2 eyes."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def joined(separator: str, *parts: str | None) -> str:
    """The parts that say anything."""
    return separator.join(part for part in parts if part)


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves names and abbreviations as they are."""
    return text[:1].upper() + text[1:]
