"""Tell a text's markup from its words, and find its blocks and what introduces each."""

import html
import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import Any, Literal, NamedTuple

import marko
from marko import block, inline
from marko.ext.gfm import elements as gfm

from bertscore.prose.rewriting import Rewritten, Span

HIDDEN = "\0"  # stands in the visible text for each character of markup

SpanFinder = Callable[[str], Iterator[Span]]
Kind = Literal["prose", "title", "code", "header", "row"]

# What Markdown would take for markup, although the writer meant it as text.
_LITERAL = re.compile(
    r"(?<=[^\W_])\*+(?=[^\W_])"  # 2**3, 2*3*4
    r"|(?<!\w)__(?=[a-z_]+__)"  # __init__
    r"|>(?=[=$€£\d])"  # >50
    r"|^ *(?:\d{4,}[.)]|\d+[.)]\s*$)"  # a year or a result, and not an item's number
    # A cell such as -5%, which marko would take for the line under a table's header.
    r"|(?:^(?![ \t]*-+\s)|(?<=\|))[ \t]*:?-(?![-:]*[ \t]*(?:\||$))",
    re.MULTILINE,
)
# The parser calls itself for each list or quotation within another.
_TOO_DEEP = re.compile(r"^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){40}|^[ \t>]{120,}[-+*\d]", re.M)
# Its time grows with the square of the signs in one paragraph. Any beyond these are text.
_SIGN = re.compile(r"[*_`<\[\]\\]")
_MOST_SIGNS = 400
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{2,5});")
_MARKUP, _SPACES = re.compile(f"{HIDDEN}+"), re.compile(r"\s+")
_ITEM_NUMBER = re.compile(r"^[ \t>]*(\d{1,3})([.)])(?=[ \t])", re.MULTILINE)
_BULLET = re.compile(r"^([ \t]*)[•◦▪‣·](?=[ \t])", re.MULTILINE)
_INLINE_TAG = re.compile(
    r"""</?([biu]|em|strong|span|code|a)(?: +[\w-]+=(?:"[^"<>]*"|'[^'<>]*'))* *>""", re.IGNORECASE
)
_BLOCK_TAG = re.compile(r"</?(?:p|br|div|[ou]l|li|h\d|answer|response) ?/?>", re.IGNORECASE)
_LINE = re.compile(r"\S[^\n]*")
_WRAPPED = 60  # characters in a line that may have been broken only for its width
_FULL_STOPS = tuple(".!?。！？")  # noqa: RUF001
_COLONS = (":", "：")  # noqa: RUF001


class Block(NamedTuple):
    kind: Kind
    start: int
    end: int
    lead_in: int | None  # the block that introduces it: a heading, a lead-in or a header
    cells: tuple[Span, ...] = ()  # of a table's header or row


class Document(NamedTuple):
    visible: str  # as long as the text, with HIDDEN for its markup
    blocks: list[Block]
    is_too_deep: bool  # for the parser, so that each line is a block, with its markup


def parse(text: str, hidden: SpanFinder | None = None) -> Document:
    """`hidden` finds further spans to hide, such as citations."""
    text = text.replace("\r\n", " \n").replace("\r", "\n").replace(HIDDEN, " ")
    walker = _TreeWalker(text)
    tree = _tree(text)
    for start, end in hidden(text) if hidden else ():
        walker.characters[start:end] = HIDDEN * (end - start)
    if tree is None:
        walker.blocks = [Block("prose", *line.span(), None) for line in _LINE.finditer(text)]
    else:
        walker.read_container(tree, None)
    return Document("".join(walker.characters), walker.blocks, tree is None)


def shown(visible: Rewritten) -> Rewritten:
    """A part of the visible text as a reader gets it, on one line."""
    unmarked = visible.replaced(_MARKUP, "").replaced(_ENTITY, html.unescape)
    return unmarked.replaced(_SPACES, " ").stripped()


def as_plain_text(text: Rewritten, document: Document) -> Rewritten:
    """The words of the `text`, which gave that `document`, on one line."""
    characters = [" "] * len(text.text)
    for part in document.blocks:
        for start, end in part.cells or [(part.start, part.end)]:
            words = document.visible[start:end]
            characters[start:end] = words.replace("|", " ") if part.cells else words
    return shown(text._replace(text="".join(characters)))


def _tree(text: str) -> Any:
    try:
        return None if _TOO_DEEP.search(text) else _PARSER.parse(_for_the_parser(text))
    except RecursionError:
        return None


class _Parser(marko.Parser):
    def parse_inline(self, element: Any, source: Any) -> None:
        body = element.inline_body
        if surplus := next(islice(_SIGN.finditer(body), _MOST_SIGNS, None), None):
            element.inline_body = body[: surplus.start()] + _SIGN.sub("x", body[surplus.start() :])
        super().parse_inline(element, source)


class _Paragraph(block.Paragraph):
    """Ends where a table starts, as on GitHub."""

    override = True

    @classmethod
    def break_paragraph(cls, source: Any, lazy: bool = False) -> bool:
        place = source.pos, source.match
        starts_table = bool(gfm.Table.match(source))
        source.pos, source.match = place
        return starts_table or super().break_paragraph(source, lazy)


def _parser() -> marko.Parser:
    """Indented text, HTML and link definitions are read as prose, so that no word is lost."""
    parser = _Parser()
    for element in (_Paragraph, gfm.Table, gfm.TableRow, gfm.TableCell):
        parser.add_element(element)
    for unwanted in (block.CodeBlock, block.HTMLBlock, block.LinkRefDef):
        parser.add_element(type(unwanted.__name__, (unwanted,), {"match": lambda _: False}))
    return parser


_PARSER = _parser()


def _for_the_parser(text: str) -> str:
    """Of the same length, with letters in place of what only looks like markup."""
    seen = {-1, 0}

    def item_number(match: re.Match[str]) -> str:
        number = int(match[1])
        indent = match[0][: match.start(1) - match.start()]
        if number - 1 not in seen:
            return "x" * len(match[0])
        seen.add(number)
        # Only the number 1 may start a list right under a paragraph.
        return indent + f"1{match[2]}".ljust(len(match[1]) + 1)

    text = _LITERAL.sub(lambda match: re.sub(".", "x", match[0]), _BULLET.sub(r"\1-", text))
    return _ITEM_NUMBER.sub(item_number, text)


class _TreeWalker:
    def __init__(self, text: str) -> None:
        self.text = text
        self.characters = list(text)
        self.blocks = list[Block]()
        self._closed_tags = set(re.findall(r"</(\w{1,6})>", text.lower()))

    def read_container(self, container: Any, outer: int | None) -> None:
        """The document, a quotation or a list item. `outer` is the block that introduces it."""
        headings = [(0, outer)]  # with their levels
        lead_in: int | None = None  # the line just above, if it introduces the next element
        children = [child for child in container.children if not isinstance(child, block.BlankLine)]
        for child, following in zip(children, [*children[1:], None], strict=False):
            above = headings[-1][1] if lead_in is None else lead_in
            lead_in = None
            if level := self._heading_level(child):
                while headings[-1][0] >= level:
                    headings.pop()
                for span in self._lines(child):
                    headings.append((level, self._add("title", span, headings[-1][1])))
            elif isinstance(child, block.Paragraph | block.SetextHeading):
                has_items = isinstance(following, block.List | gfm.Table)
                lead_in = self._read_paragraph(child, above, headings[-1][1], has_items)
            elif isinstance(child, block.List):
                for item in child.children:
                    self.read_container(item, above)
            elif isinstance(child, block.Quote):
                self.read_container(child, above)
            elif isinstance(child, gfm.Table):
                self._read_table(child, above)
            elif isinstance(child, block.FencedCode):
                for line in _LINE.finditer(self.text, *child.source_span or (0, 0)):
                    if not re.fullmatch(r"(```+|~~~+)[\w+#-]*\s*", line[0]):
                        self._add("code", line.span(), None)

    def _heading_level(self, element: Any) -> int:
        """A line in bold is the lowest kind of heading."""
        if isinstance(element, block.Heading):
            return int(element.level)
        if not isinstance(element, block.Paragraph | block.SetextHeading):
            return 0
        first, *others = element.children or [element]
        is_bold = isinstance(first, inline.StrongEmphasis) and not others
        start, end = first.source_span or (0, 0)
        if self.text[start:end].rstrip("*_ ").endswith(_FULL_STOPS):
            return 0
        is_underlined = (
            isinstance(element, block.SetextHeading) and "\n" not in self.text[start:end]
        )
        return 7 if is_bold else getattr(element, "level", 0) if is_underlined and not others else 0

    def _read_paragraph(
        self, paragraph: Any, above: int | None, heading: int | None, has_items: bool
    ) -> int | None:
        """Returns its last line, if that introduces what follows."""
        lines = list(self._lines(paragraph))
        lead_in = None
        first = len(self.blocks)
        for span in lines:
            words = self._shown(span)
            is_bold = self.text.startswith(("**", "__"), span[0]) and self.text.endswith(
                ("**", "__"), *span
            )
            is_open = (is_bold or (has_items and span == lines[-1])) and words[-1:].isalnum()
            if words.endswith(_COLONS) or is_open:
                is_sibling = above is not None and above >= first
                above = lead_in = self._add("title", span, heading if is_sibling else above)
            else:
                self._add("prose", span, above)
                lead_in = None
        return lead_in

    def _read_table(self, table: Any, above: int | None) -> None:
        for index, row in enumerate(table.children):
            cells = [cell.source_span for cell in row.children if cell.source_span]
            for cell in row.children:
                self._hide_markup(cell)
            # Cells past the header's last are still words.
            cells.append((cells[-1][1], row.source_span[1]))
            number = self._add("row" if index else "header", row.source_span, above, tuple(cells))
            above = above if index else number

    def _lines(self, element: Any) -> Iterator[Span]:
        """A line that was only wrapped is joined to the next."""
        self._hide_markup(element)
        if not (spans := [child.source_span for child in element.children if child.source_span]):
            return
        joined, is_long = None, False
        for (_, end), (start, _) in pairwise(spans):  # the marks of a quotation's later lines
            self.characters[end:start] = re.sub(".", " ", self.text[end:start])
        offset = spans[0][0]
        for line in _LINE.finditer("".join(self.characters[offset : spans[-1][1]])):
            start, end = offset + line.start(), offset + line.start() + len(line[0].rstrip())
            words = self._shown((start, end))
            if joined and not (is_long or words[:1].islower()):
                yield joined
                joined = None
            joined, is_long = (joined[0] if joined else start, end), len(words) >= _WRAPPED
            if words.endswith(_COLONS):
                yield joined
                joined = None
        if joined:
            yield joined

    def _hide_markup(self, element: Any) -> None:
        waiting = list(element.children)
        while waiting:
            child = waiting.pop()
            start, end = child.source_span or (0, 0)
            if _BLOCK_TAG.fullmatch(self.text, start, end):
                self.characters[start:end] = " " * (end - start)
            tag = _INLINE_TAG.fullmatch(self.text, start, end)
            is_tag = tag and tag[1].lower() in self._closed_tags  # unlike the <b> in "a<b>c"
            for start, end in [child.source_span] if is_tag else child.syntax_spans or ():
                self.characters[start:end] = HIDDEN * (end - start)
            if isinstance(child.children, list):
                waiting += child.children

    def _shown(self, span: Span) -> str:
        return " ".join("".join(self.characters[slice(*span)]).replace(HIDDEN, "").split())

    def _add(self, kind: Kind, span: Span, lead_in: int | None, cells: Any = ()) -> int:
        self.blocks.append(Block(kind, span[0], span[1], lead_in=lead_in, cells=cells))
        return len(self.blocks) - 1
