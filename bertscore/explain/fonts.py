"""Choose fonts that have the user's characters."""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import matplotlib
from matplotlib import font_manager, ft2font

from bertscore.errors import warn


def families_for(labels: Iterable[str]) -> list[str]:
    """The user's own font first, then installed ones for what it lacks. Warns of what is left."""
    needed = {ord(c) for label in labels for c in label if _has_ink(c)}
    families = list(matplotlib.rcParams["font.family"])
    for family in families:
        needed -= _characters(font_manager.findfont(font_manager.FontProperties(family=[family])))
    if needed:
        installed = _installed()
        while needed:
            name = max(installed, key=lambda name: len(needed & _characters(installed[name])))
            if not needed & _characters(installed[name]):
                sample = "".join(map(chr, sorted(needed)[:8]))
                warn(
                    f"No installed font has the characters {sample!r}, so they are drawn as boxes. "
                    f"Install {_suggestion(chr(min(needed)))}, or use the HTML view."
                )
                break
            families.append(name)
            needed -= _characters(installed[name])
    return families


def _has_ink(character: str) -> bool:
    is_selector = "\ufe00" <= character <= "\ufe0f"
    return not is_selector and unicodedata.category(character) not in ("Cf", "Cc", "Zs")


def _installed() -> dict[str, str]:
    """Each family's upright file, with sans-serif ones first."""
    _register_new_fonts()
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        # Last Resort "has" every character, as a box; colour fonts cannot be drawn.
        if font.style == "normal" and not any(w in font.name for w in ("Last Resort", "Color"))
    ]
    fonts.sort(
        key=lambda f: (
            "Sans" not in f.name,
            "Mono" in f.name,
            f.name,
            f.weight not in (400, "normal"),
        )
    )
    files: dict[str, str] = {}
    for font in fonts:
        files.setdefault(font.name, font.fname)
    return files


@cache
def _register_new_fonts() -> None:
    """matplotlib lists the system's fonts once, and so misses one installed on our advice."""
    known = {os.path.realpath(font.fname) for font in font_manager.fontManager.ttflist}
    for path in font_manager.findSystemFonts():
        if os.path.realpath(path) not in known:
            with suppress(RuntimeError, OSError, ValueError):
                font_manager.fontManager.addfont(path)


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(ft2font.FT2Font(path).get_charmap())
    except (RuntimeError, OSError):
        return frozenset()


def _suggestion(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0]
    if script in ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH"):
        return "the font Noto Sans CJK (Debian: fonts-noto-cjk)"
    if not script or unicodedata.category(character)[0] == "S":
        return "the font Symbola or Noto Emoji (Debian: fonts-symbola)"
    return f"the font Noto Sans {script.title()} (Debian: fonts-noto-core)"
