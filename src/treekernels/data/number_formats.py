"""Writing a number as a spreadsheet shows it, so that the codes 1.1, 1.10 and 007 stay apart."""

import math
import re

# Quoted or escaped text, a currency, padding or a colour, and any other character.
_PIECE = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|[_*].|\[[A-Za-z][^\]]*\]|(.)')
_CODES = "0#?.,%;"
_NOT_FOLLOWED = re.compile(r"[A-Za-z@/\[]")  # General, exponents, fractions and conditions


def formatted(value: float, code: str) -> str | None:
    """Apply a number format, or return None if it would round the value or is not understood."""
    sections: list[list[tuple[str, bool]]] = [[]]  # each piece, and whether it is a code
    for quoted, escaped, currency, plain in _PIECE.findall(code[:255]):
        if _NOT_FOLLOWED.match(plain):
            return None
        if plain == ";":
            sections.append([])
        else:
            sections[-1].append((quoted + escaped + currency + plain, plain in [*_CODES]))
    at = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    pieces = sections[at]
    codes = "".join(piece for piece, is_code in pieces if is_code)
    whole, _, fraction = codes.replace("%", "").partition(".")
    if not re.fullmatch(r"[0#?]+(,[0#?]+)*|", whole) or not re.fullmatch("[0#?]*", fraction):
        return None
    if not whole + fraction or not abs(value) < 1e15 or codes.count("%") > 1:
        return None
    scaled = abs(value) * 100 ** codes.count("%")
    if not math.isclose(float(digits := f"{scaled:.{len(fraction)}f}"), scaled, rel_tol=1e-15):
        return None
    before, _, after = digits.partition(".")
    before = before.lstrip("0").zfill(len(whole.replace(",", "").lstrip("#?")))
    after = after.rstrip("0").ljust(len(fraction.rstrip("#?")), "0")
    places = sum(map(whole.count, "0#?"))
    if "," in whole:
        before = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", before)
    # The first place before the point takes all the digits for which there is no other.
    cut = max(len(before) - places + 1, 0) if places else len(before)
    fills = [before[:cut], *[""] * (places - 1 - len(before[cut:])), *before[cut:]][:places]
    fills += [*after, *[""] * len(fraction)]
    point = before * (not places) + "." * bool(after)
    shown = (
        {".": point, ",": "", "%": "%"}[piece] if piece in ".,%" else fills.pop(0)
        for piece, is_code in pieces
        if is_code
    )
    text = "".join(next(shown) if is_code else piece for piece, is_code in pieces)
    return "-" * (value < 0 and not at) + text.strip()
