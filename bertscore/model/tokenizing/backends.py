"""Cut strings into token ids, the same way on every transformers release."""

import base64
import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import tokenizers

from bertscore.model.ragged import Ragged
from bertscore.prose.rewriting import Span

_ASCII = "".join(map(chr, range(33, 127)))
_TEXTS_AT_ONCE = 1024  # Their encodings are large, and more would fall out of the CPU's cache.
_PUNCTUATION = r"[!-/:-@\[-`{-~\p{P}]"  # as BERT counts it


class Pieces(NamedTuple):
    """Each text's tokens, without special ones. Spans and words are filled in on request."""

    ids: Ragged
    spans: Sequence[Sequence[Span]] = ()
    words: Sequence[Sequence[int | None]] = ()


class TokenizerBackend(Protocol):
    def __call__(self, texts: list[str], spans: bool) -> Pieces: ...

    def description(self) -> str:
        """All that decides the ids, for a digest."""

    def vocabulary(self) -> list[str]:
        """Every token, as the text that it stands for."""


def normalizer_steps(spec: dict[str, Any]) -> list[dict[str, Any]]:
    normalizer = spec["normalizer"]
    return list(normalizer.get("normalizers", [normalizer])) if normalizer else []


def character_map_among(steps: list[dict[str, Any]]) -> str:
    """SentencePiece's map of characters in base64, or "" if no step has one."""
    maps = (step.get("precompiled_charsmap") for step in steps)
    return next(filter(None, maps), "")


def fast_backend_arguments(tokenizer: Any, like_python: bool) -> list[Any]:
    """The arguments of a `FastTokenizerBackend`.

    With `like_python`, it follows the Python tokenizers behind bert-score's published numbers in
    the places where the two differ.
    """
    spec = json.loads(tokenizer.backend_tokenizer.to_str())
    spec["truncation"] = spec["padding"] = spec["post_processor"] = None
    if "dropout" in spec["model"]:
        spec["model"]["dropout"] = None
    if not like_python and "DebertaV2" in type(tokenizer).__name__:
        # transformers 4 strips the text before it normalizes it, and 5 does so afterwards.
        (spec["normalizer"] or {}).get("normalizers", []).sort(key=lambda s: s["type"] != "Strip")
    steps = _follow_python_tokenizer(spec, tokenizer.init_kwargs) if like_python else None
    own_steps = json.dumps(steps) if steps else ""
    # Most maps leave ASCII as it is, and then most texts need no SentencePiece. One may fold case.
    keeps_ascii = not steps or _Normalizer(own_steps, False)(_ASCII, False)[0] == "▁" + _ASCII
    return [json.dumps(spec), own_steps, keeps_ascii]


class FastTokenizerBackend:
    """A private Rust tokenizer, which nothing reconfigures, so threads can share it."""

    def __init__(self, spec: str, own_steps: str, keeps_ascii: bool) -> None:
        self._backend = tokenizers.Tokenizer.from_str(spec)
        self._normalize = _Normalizer(own_steps, keeps_ascii) if own_steps else None

    def __call__(self, texts: list[str], spans: bool) -> Pieces:
        origins: Sequence[Sequence[int] | None] = [None] * len(texts)
        if self._normalize:
            normal = [self._normalize(text, spans) for text in texts]
            texts, origins = [text for text, _ in normal], [origin for _, origin in normal]
        if not spans:
            starts = range(0, len(texts), _TEXTS_AT_ONCE)
            parts = (self._backend.encode_batch_fast(texts[n : n + _TEXTS_AT_ONCE]) for n in starts)
            return Pieces(Ragged.of_lists(encoded.ids for part in parts for encoded in part))
        encoded = self._backend.encode_batch(texts)
        return Pieces(
            Ragged.of_lists([e.ids for e in encoded]),
            [
                moved(e.offsets, o) if o else e.offsets
                for e, o in zip(encoded, origins, strict=True)
            ],
            [e.word_ids for e in encoded],
        )

    def description(self) -> str:
        return str(self._backend.to_str()) + (self._normalize.steps if self._normalize else "")

    def vocabulary(self) -> list[str]:
        return list(
            self._backend.decode_batch([[i] for i in range(self._backend.get_vocab_size())])
        )


class _Normalizer:
    """SentencePiece's own normalization. The Rust copy of it drops some combining marks."""

    REPLACES = ("NFKD", "StripAccents", "Precompiled")

    def __init__(self, steps: str, keeps_ascii: bool) -> None:
        self._keeps_ascii = keeps_ascii
        self.steps = steps
        self._by_type = {step["type"]: step for step in json.loads(steps)}
        self._strips_accents = "StripAccents" in self._by_type

    @cached_property
    def _own(self) -> Any:
        import sentencepiece
        from sentencepiece.sentencepiece_model_pb2 import ModelProto

        model = ModelProto()
        table = self._by_type["Precompiled"]["precompiled_charsmap"]
        model.normalizer_spec.precompiled_charsmap = base64.b64decode(table)
        # Later releases take these from the model, where they are on. 0.2.0 has to be told.
        return sentencepiece.SentencePieceNormalizer(
            model_proto=model.SerializeToString(),
            add_dummy_prefix=True,
            escape_whitespaces=True,
            remove_extra_whitespaces=True,
        )

    def __call__(self, text: str, spans: bool) -> tuple[str, Sequence[int] | None]:
        """The normal form, and where each of its characters came from."""
        if self._keeps_ascii and text.isascii() and text.isprintable():
            return text, None
        origins: Sequence[int] = range(len(text))
        if self._strips_accents:  # ALBERT and XLNet
            parts = (unicodedata.normalize("NFKD", " " if c.isspace() else c) for c in text)
            kept = [
                (i, c) for i, part in enumerate(parts) for c in part if not unicodedata.combining(c)
            ]
            text = "".join(c for _, c in kept)
            origins = [i for i, _ in kept]
        if not (spans and text):
            return self._own.normalize(text), None
        normal, offsets = self._own.normalize(text, with_offsets=True)
        return normal, [origins[at] if at < len(origins) else origins[-1] + 1 for at in offsets]


def moved(spans: Sequence[Span], origins: Sequence[int]) -> list[Span]:
    """Spans of a rewritten text, in the original. `origins` has each new character's old index."""

    def before(index: int) -> int:
        return origins[max(index, 0)] if index < len(origins) else origins[-1] + 1

    return [
        (before(start), max(before(end), before(end - 1) + (end > start))) for start, end in spans
    ]


def _follow_python_tokenizer(
    spec: dict[str, Any], options: dict[str, Any]
) -> list[dict[str, Any]] | None:
    """Changes the `spec`, and gives the steps that a `_Normalizer` takes over, if any."""
    normalizer, model = spec["normalizer"], spec["model"]
    if normalizer and normalizer["type"] == "BertNormalizer":
        spec["normalizer"] = {"type": "Sequence", "normalizers": [{"type": "NFC"}, normalizer]}
        if whole := options.get("never_split"):
            words = "|".join(re.sub(r"([^\w\s])", r"\\\1", word) for word in whole)
            pattern = {"Regex": rf"\A(?:{words})\z|{_PUNCTUATION}"}
            apart = {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}
            in_turn = [{"type": "WhitespaceSplit"}, apart]
            spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": in_turn}
    if model["type"] == "Unigram":
        # SentencePiece spells unknown characters in bytes, where the vocabulary has those.
        model["byte_fallback"] = any(piece == "<0x00>" for piece, _ in model["vocab"])
        for token in spec["added_tokens"]:
            token["lstrip"] = True  # and it drops the space before a special token
    steps = normalizer_steps(spec)
    if not character_map_among(steps):
        return None
    others = [step for step in steps if step["type"] not in _Normalizer.REPLACES]
    spec["normalizer"] = {"type": "Sequence", "normalizers": others}
    return steps


class SlowTokenizerBackend:
    """For tokenizers without a Rust form, such as XLM's. They report no spans, so we search."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = sorted({*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}, key=len)
        self._capitals = re.compile(f"({'|'.join(map(re.escape, reversed(added)))})|.")

    def __call__(self, texts: list[str], spans: bool) -> Pieces:
        encoded = [self._encode(text) for text in texts]
        located = list(map(self._locate, texts, encoded)) if spans else ()
        return Pieces(Ragged.of_lists(encoded), located)

    def description(self) -> str:
        options = {k: v for k, v in self._tokenizer.init_kwargs.items() if isinstance(v, bool)}
        return f"{type(self._tokenizer).__name__} {sorted(options.items())}"

    def vocabulary(self) -> list[str]:
        return list(self._tokenizer.get_vocab())

    def _encode(self, text: str) -> list[int]:
        if getattr(self._tokenizer, "do_lower_case", False):
            # transformers 4 does this first and 5 does not, which moves XLM's sentence ends.
            text = self._capitals.sub(lambda match: match[1] or match[0].lower(), text)
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _locate(self, text: str, ids: list[int]) -> list[Span]:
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
                cursor = start + len(piece)
                slack = 0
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
        return spans
