"""Cut strings into token ids, the same way on every transformers release."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import tokenizers

Span = tuple[int, int]


class Pieces(NamedTuple):
    """One text's tokens, without special ones. Spans and words are filled in on request."""

    ids: list[int]
    spans: Sequence[Span] = ()
    words: Sequence[int | None] = ()


class Splitter(Protocol):
    def __call__(self, texts: list[str], spans: bool) -> list[Pieces]: ...

    def description(self) -> str:
        """All that decides the ids, for a digest."""


def splitter_for(tokenizer: Any, like_python: bool) -> Splitter:
    if hasattr(tokenizer, "backend_tokenizer"):
        return RustSplitter(tokenizer, like_python)
    return PythonSplitter(tokenizer)


class RustSplitter:
    """A private copy of the Rust tokenizer, which nothing reconfigures, so threads can share it.

    With `like_python`, it follows the Python tokenizers behind bert-score's published numbers in
    the places where the two differ.
    """

    def __init__(self, tokenizer: Any, like_python: bool) -> None:
        spec = json.loads(tokenizer.backend_tokenizer.to_str())
        spec["truncation"] = spec["padding"] = spec["post_processor"] = None
        if "dropout" in spec["model"]:
            spec["model"]["dropout"] = None
        if like_python:
            _follow_python_tokenizer(spec)
        self._backend = tokenizers.Tokenizer.from_str(json.dumps(spec))

    def __call__(self, texts: list[str], spans: bool) -> list[Pieces]:
        if not spans:
            return [Pieces(found.ids) for found in self._backend.encode_batch_fast(texts)]
        return [Pieces(e.ids, e.offsets, e.word_ids) for e in self._backend.encode_batch(texts)]

    def description(self) -> str:
        return str(self._backend.to_str())


def _follow_python_tokenizer(spec: dict[str, Any]) -> None:
    normalizer, model = spec["normalizer"], spec["model"]
    if normalizer and normalizer["type"] == "BertNormalizer":
        spec["normalizer"] = {"type": "Sequence", "normalizers": [{"type": "NFC"}, normalizer]}
    if model["type"] == "Unigram":
        # SentencePiece spells unknown characters in bytes, where the vocabulary has those.
        model["byte_fallback"] = any(piece == "<0x00>" for piece, _ in model["vocab"])
        for token in spec["added_tokens"]:
            token["lstrip"] = True  # and it drops the space before a special token


class PythonSplitter:
    """For tokenizers without a Rust form, such as XLM's. They report no spans, so we search."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = sorted({*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}, key=len)
        self._capitals = re.compile(f"({'|'.join(map(re.escape, reversed(added)))})|.")

    def __call__(self, texts: list[str], spans: bool) -> list[Pieces]:
        found = [self._encode(text) for text in texts]
        if not spans:
            return [Pieces(ids) for ids in found]
        return [self._locate(text, ids) for text, ids in zip(texts, found, strict=True)]

    def description(self) -> str:
        options = {k: v for k, v in self._tokenizer.init_kwargs.items() if isinstance(v, bool)}
        return f"{type(self._tokenizer).__name__} {sorted(options.items())}"

    def _encode(self, text: str) -> list[int]:
        if getattr(self._tokenizer, "do_lower_case", False):
            # transformers 4 does this first and 5 does not, which moves XLM's sentence ends.
            text = self._capitals.sub(lambda match: match[1] or match[0].lower(), text)
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _locate(self, text: str, ids: list[int]) -> Pieces:
        """A token that is not in the text as spelt takes the gap between its neighbours."""
        folded = "".join(character.lower()[0] for character in text)
        located: list[Span | None] = []
        cursor, slack = 0, 0
        for token in self._tokenizer.convert_ids_to_tokens(ids):
            piece = token.removesuffix("</w>").removesuffix("@@").removeprefix("##")
            piece = piece.lstrip("▁Ġ").lower()
            ahead = len(folded[cursor : cursor + 64]) - len(folded[cursor : cursor + 64].lstrip())
            start = folded.find(piece, cursor, cursor + ahead + slack + len(piece)) if piece else -1
            if start < 0:
                located.append(None)
                slack += 32
            else:
                cursor, slack = start + len(piece), 0
                located.append((start, cursor))
        spans: list[Span] = []
        cursor = 0
        for index, span in enumerate(located):
            if span is None:
                end = next((later[0] for later in located[index:] if later), len(text))
                spans.append((cursor, end))
            else:
                spans.append(span)
                cursor = span[1]
        return Pieces(ids, spans)
