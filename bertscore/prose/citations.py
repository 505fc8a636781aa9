"""Find the marks by which a language model cites its sources, such as [^1] or (passage 2).

A bracket that could also be a fact, such as [1, 100] or (ID 123), is not among them.
"""

import re
from collections.abc import Iterator

from bertscore.prose.rewriting import Span

_CODE = r"(?P<code>```(?s:.*?)(?:```|\Z)|`[^`\n]{1,500}`)"
# No person writes these, and they have no other reading.
_GENERATED = (
    r"【[^【】]{0,80}†[^【】]{0,80}】|\ue200[^\ue200\ue201]{0,200}\ue201"
    r"|\[oaicite:\d{1,3}\]|\[cite: ?\d[\d, ]{0,40}\]|\[\[?\d{1,3}\]\]?\(https?://[^\s()]{1,500}\)"
)
_LABEL = r"(?:passage|document|doc|context|source|citation|chunk)s?[ :_]{0,2}"
_LABELLED = rf"(?i:{_LABEL}\d{{1,2}}(?:(?:[,;] ?|,? and | & )(?:{_LABEL})?\d{{1,2}}){{0,20}})"
_GENERATED_MARK = re.compile(rf"{_CODE}| ?(?:{_GENERATED})")
_ANY_MARK = re.compile(
    rf"{_CODE}| ?(?:{_GENERATED}|\[{_LABELLED}\]|\((?:see |from )?{_LABELLED}\))"
    r"|(?<=[\w.,!?\]]) ?\[\^\d{1,3}\^?\](?![+*?{])"  # a footnote, and not a regular expression
    r"|(?<=[^\W\d][.!?])(?: ?\[[1-9]\d?(?:, ?[1-9]\d?){0,9}\])+(?=\s*$| [A-Z]|\n)"
    r"|(?P<bare>(?<=[\w*]) \[[1-9]\d?\](?:\[[1-9]\d?\])*(?![(\w]))"
)


def generated_citation_spans(text: str) -> Iterator[Span]:
    """The marks that only a machine writes, each with the space before it."""
    return (mark.span() for mark in _GENERATED_MARK.finditer(text) if not mark["code"])


def citation_spans(text: str) -> Iterator[Span]:
    """Also the labelled marks, and numbers in brackets where their place shows what they are.

    Within a sentence, [2] may be a value. It counts only if the text's brackets are numbered
    from 1 in order, so that two texts that differ in such values never become the same.
    """
    marks = [mark for mark in _ANY_MARK.finditer(text) if not mark["code"]]
    numbers = [int(number) for mark in marks for number in re.findall(r"\d+", mark["bare"] or "")]
    are_in_order = numbers == list(range(1, len(numbers) + 1))
    for mark in marks:
        is_whole_text = mark.start() == 0 and len(text) - mark.end() <= 1
        if (are_in_order or not mark["bare"]) and not is_whole_text:
            yield mark.span()
