"""The names and codes of mammographic views."""

import re
from dataclasses import dataclass

from mammoview.exams.model import Side

# PS3.16 CID 4014 and CID 4015: the SNOMED CT code, then the older SRT or SNM3 code.
_VIEWS = {
    "CC": ("399162004", "R-10242"),
    "MLO": ("399368009", "R-10226"),
    "ML": ("399260004", "R-10224"),
    "LM": ("399352003", "R-10228"),
    "LMO": ("399099002", "R-10230"),
    "FB": ("399196006", "R-10244"),
    "SIO": ("399188001", "R-102D0"),
    "ISO": ("441555000", "R-40AAA"),
    "XCCL": ("399192008", "R-1024A"),
    "XCCM": ("399101009", "R-1024B"),
    "SPECIMEN": ("127457009", "G-8310"),
}
_MODIFIERS = {
    "M": ("399163009", "R-102D6"),
    "S": ("399055006", "R-102D7"),
    "ID": ("399209000", "R-102D5"),
    "CV": ("399161006", "R-102D2"),
    "AT": ("399011000", "R-102D1"),
    "RL": ("399197002", "R-102D3"),
    "RM": ("399226006", "R-102D4"),
    "RI": ("414493004", "R-102CA"),
    "RS": ("415670009", "R-102C9"),
    "TAN": ("399110001", "R-102C2"),
    "NP": ("442581004", "R-40AB3"),
    "AC": ("441752004", "P2-00161"),
    "IMF": ("442593008", "R-40ABE"),
    "AX": ("442580003", "R-40AB2"),
}
VIEWS, MODIFIERS = tuple(_VIEWS), tuple(_MODIFIERS)
VIEW_BY_CODE = {code: view for view, codes in _VIEWS.items() for code in codes}
MODIFIER_BY_CODE = {code: name for name, codes in _MODIFIERS.items() for code in codes}

SIDE_BY_WORD = {"r": Side.RIGHT, "right": Side.RIGHT, "l": Side.LEFT, "left": Side.LEFT}
_LONG_VIEW_NAMES = {"cranio.?caudal": "CC", "medio.?lateral.?oblique": "MLO"}
_MODIFIER_BY_WORD = {"MAG": "M", "MAGNIFICATION": "M", "MAGNIFIED": "M", "SPOT": "S"}

_SIDE = "RIGHT|LEFT|R|L"
_VIEW = "|".join([*_LONG_VIEW_NAMES, *sorted(_VIEWS, key=len, reverse=True)])
_TRAILING = "|".join(name for name in _MODIFIERS if len(name) > 1)
_GAP = r"[\s_.-]*"


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W\d_])(?:{pattern})(?![^\W\d_])", re.IGNORECASE)


# ID before a number is part of a name, as in L_CC_ID_7.
_VIEW_PART = (
    rf"(?P<before>SM|MS|S|M)??(?P<view>{_VIEW})(?:{_GAP}(?P<after>{_TRAILING})(?!{_GAP}\d))?"
)
_SIDE_AND_VIEW = _word(rf"(?P<side>{_SIDE}){_GAP}{_VIEW_PART}")
_VIEW_AND_SIDE = _word(rf"{_VIEW_PART}{_GAP}(?P<side>{_SIDE})")
_VIEW_ALONE = _word(_VIEW_PART)
_SIDE_ALONE = _word(_SIDE)
_MODIFIER_ALONE = _word("|".join(_MODIFIER_BY_WORD))


@dataclass(frozen=True)
class Description:
    """What a piece of free text says about an image."""

    side: Side | None
    view: str | None
    modifiers: tuple[str, ...]
    rest: str
    """The text without those words; files of one exam share it."""


def describe(text: str) -> Description:
    """Read text such as `0_L_CC`, `RMLOID` or `C_0001_1.LEFT_MLO`."""
    modifiers = [_MODIFIER_BY_WORD[word.upper()] for word in _MODIFIER_ALONE.findall(text)]
    rest = _MODIFIER_ALONE.sub("", text)
    side = view = None
    match = _SIDE_AND_VIEW.search(rest) or _VIEW_AND_SIDE.search(rest) or _VIEW_ALONE.search(rest)
    if match:
        view = _short_name(match["view"])
        side = SIDE_BY_WORD.get(match.groupdict().get("side", "").lower())
        modifiers += [*(match["before"] or "").upper(), (match["after"] or "").upper()]
        rest = f"{rest[: match.start()]}_{rest[match.end() :]}"
    other_words = {word.lower() for word in _SIDE_ALONE.findall(rest)}
    other_sides = {SIDE_BY_WORD[word] for word in other_words}
    if side is None and len(other_sides) == 1:
        side, rest = other_sides.pop(), _SIDE_ALONE.sub("", rest)
    elif any(len(word) > 1 and SIDE_BY_WORD[word] is not side for word in other_words):
        side = None  # in Smith_R_CC_LEFT, the R may be an initial
    unique = tuple(dict.fromkeys(filter(None, modifiers)))
    return Description(side, view, unique, "_".join(re.findall(r"[^\s_.-]+", rest)))


def _short_name(view: str) -> str:
    long_names = _LONG_VIEW_NAMES.items()
    matches = (short for long, short in long_names if re.fullmatch(long, view, re.IGNORECASE))
    return next(matches, view.upper())
