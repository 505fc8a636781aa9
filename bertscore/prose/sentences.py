"""Where a text's sentences begin, by its punctuation and its line breaks."""

import regex

_TITLE = r"\b(?:\p{L}|Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|vs)\."  # or an initial
_NUMBERING = r"(?m:^)[ \t>*#]*\d+\."
_STOP = rf"(?<!{_TITLE}|{_NUMBERING})(?<=[.!?][\p{{Pe}}\p{{Pf}}\"'*]*)\s+"
_OTHERS = r"(?<= [.!?])\s+|(?<=[\p{Sentence_Terminal}--[.!?]][\p{Pe}\p{Pf}]*+)\s*|\n\s*"
_BORDER = regex.compile(rf"{_STOP}(?=[^\p{{Ll}}\s])|{_OTHERS}", regex.V1)
_BORDER_IN_LOWER_CASE = regex.compile(rf"{_STOP}|{_OTHERS}", regex.V1 | regex.IGNORECASE)


def sentence_starts(text: str) -> list[int]:
    """Of all but the first."""
    pattern = _BORDER_IN_LOWER_CASE if text.islower() else _BORDER
    return [border.end() for border in pattern.finditer(text)]


def sentences(text: str) -> list[str]:
    starts = [0, *sentence_starts(text)]
    parts = (
        text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)
    )
    return list(filter(None, parts))
