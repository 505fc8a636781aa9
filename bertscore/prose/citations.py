"""Find the marks by which a language model cites its sources, such as [1] or (passage 2)."""

import re
from collections.abc import Container, Iterator

from bertscore.prose.rewriting import Span

_LABEL = (
    r"(?:passage|document|doc|context|source|ref|reference|cite|citation|chunk|oaicite|web|id)s?"
)
_NUMBER = rf"(?:\^|(?:{_LABEL}|(?-i:[A-Z]))[ :_-]{{0,2}})?(?!0\])\d{{1,3}}\^?"
_NUMBERS = rf"{_NUMBER}(?:(?:[,;] ?|,? and | ?[-&\u2013] ?){_NUMBER}){{0,20}}"
_FILE = r"[\w/:.-]{1,200}\.(?:pdf|docx?|txt|md|html?|com|org|gov)(?:, p\w*\.? ?\d+)?"
_FORMS = [
    rf"(?P<brackets>\[\[?{_NUMBERS}\]\]?)(?:\(https?://[^\s()]{{1,500}}\))?",
    r"<sup>[\d, \[\]-]{1,20}</sup>",
    r"\((?-i:[A-Z])\w{1,40}(?: et al\.,?| (?:&|and) \w{1,40},) \d{4}\)",
    r"【[^【】]{0,80}†[^【】]{0,80}】|【\d{1,3}】|\ue200[^\ue200\ue201]{0,200}\ue201",
    rf"\((?:see |from |source: )?(?={_LABEL}){_NUMBERS}\)",
    rf"[(\[](?:{_LABEL}: )?{_FILE}[)\]](?!\()",
]
_CODE = r"```(?s:.*?)(?:```|\Z)|`[^`\n]{1,500}`"
_CITATION = re.compile(
    rf"(?P<code>{_CODE})|(?<!\])(?= ?[(\[<【\ue200]) ?(?:{'|'.join(_FORMS)})", re.I
)
_FURTHER = re.compile(rf",? ?\[\[?{_NUMBERS}\]\]?(?:\(https?://[^\s()]{{1,500}}\))?", re.I)
_WORD_BEFORE = re.compile(r"\w{1,40}\Z")
_INDEXED = re.compile(r"\b(\w{1,40}) ?\[")


def citation_spans(text: str, indexed: Container[str] = ()) -> Iterator[Span]:
    """Each has the space before it. A bracket after an `indexed` word belongs to that word."""
    cursor = 0
    while citation := _CITATION.search(text, cursor):
        start, cursor = citation.span()
        word = _WORD_BEFORE.search(text, max(start - 40, 0), start)
        if citation["code"] or (citation["brackets"] and word and word[0] in indexed):
            continue
        while further := _FURTHER.match(text, cursor):
            cursor = further.end()
        # Brackets that are all that a text says are its answer.
        if start > 0 or len(text) - cursor > 1:
            yield start, cursor


def indexed_words(source: str) -> set[str]:
    """Where a source itself puts a bracket after a word, as in argv[2], that is no citation."""
    return set(_INDEXED.findall(source))
