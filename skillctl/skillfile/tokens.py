"""An estimate of o200k token counts from byte classes; docs/performance.md gives its error."""


def _byte_class(byte: int) -> str:
    char = chr(byte)
    if (byte < 0x80 and char.isalpha()) or 0xC0 <= byte <= 0xDF:
        return "a"
    if byte >= 0x80:
        return "x"
    if char.isdigit():
        return "0"
    if char == "\n":
        return "n"
    return " " if char.isspace() else "."


_CLASSES = "".join(map(_byte_class, range(256))).encode()


def estimate_tokens(text: str) -> int:
    shape = text.encode(errors="replace").translate(_CLASSES)
    count = shape.count
    estimate = (
        0.261 * len(shape)
        - 0.607 * count(b"aaaa")
        + 0.523 * count(b".")
        - 2.617 * count(b"....")
        - 0.864 * count(b"    ")
        + 0.542 * count(b"0")
    )
    return max(round(estimate), 1) if text else 0
