"""A tokenizer as plain data, so that only a model's first use has to import transformers."""

import copy
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bertscore.digests import digest
from bertscore.errors import ModelError
from bertscore.model import families, hub
from bertscore.model.guard import quietly
from bertscore.model.network.int8 import CALIBRATION
from bertscore.model.spec import ModelSpec
from bertscore.model.tokenizing.saved_rules import restore_saved_rules
from bertscore.model.tokenizing.splitters import PythonSplitter, RustSplitter, Splitter, rust_rules
from bertscore.options.settings import Settings
from bertscore.storage import derived
from bertscore.version import is_transformers_4

_PROBE = "The Café's 12 tables, naïvely re-arranged."
_CALIBRATION_TOKENS = 48


class TokenizerSpec(NamedTuple):
    """What is learnt from the tokenizer of transformers. Its fields are fit for JSON."""

    class_name: str
    size: int
    declared_length: int
    truncation_side: str
    leading_space: bool
    closes_once: bool  # It adds no end token to a text that has one, as T5's Python tokenizer.
    prefix: list[int]  # the special tokens before a text
    suffix: list[int]
    pair: list[list[int]] | None  # the special tokens before, between and after two texts
    segments: list[list[int]] | None  # theirs and the texts', if the model is given segment ids
    ids: dict[str, int | None]  # of cls, sep, unk, pad, eos and mask, and of a bare word_start
    markers: list[int]  # every special id but the unknown token's
    marker_texts: list[str]
    calibration: list[list[int]]
    rules: list[Any] | None  # for a `RustSplitter`, if the tokenizer has that form
    tokens_digest: str
    vocabulary_digest: str  # equal for tokenizers that give the same ids, on every transformers
    digest: str


@dataclass
class Vocabulary:
    spec: TokenizerSpec
    source: Any  # the tokenizer of transformers, or what loads it

    @property
    def stock(self) -> Any:
        if not hasattr(self.source, "convert_ids_to_tokens"):
            loaded = self.source()
            if _digest_of_tokens(loaded) != self.spec.tokens_digest:
                raise ModelError(
                    f"The tokenizer of {loaded.name_or_path!r} has been saved over since the model "
                    "was loaded. Make a new scorer."
                )
            self.source = loaded
        return self.source

    @cached_property
    def splitter(self) -> Splitter:
        rules = self.spec.rules
        return RustSplitter(*rules) if rules else PythonSplitter(self.stock)

    def calibration_sample(self, longest: int) -> list[NDArray[np.int64]]:
        return [np.array(ids[:longest], dtype=np.int64) for ids in self.spec.calibration]

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.spec, self.source)


def load(settings: Settings, model_spec: ModelSpec, has_head: bool, folder: Path) -> Vocabulary:
    published = not settings.use_fast_tokenizer
    if settings.tokenizer is not None:
        stock = copy.deepcopy(settings.tokenizer)
        restore_saved_rules(stock, hub.folder_of(stock, settings), is_users=True)
        is_new = not is_transformers_4()
        spaced = families.takes_leading_space(type(stock).__name__, model_spec.family, is_new)
        return Vocabulary(_spec_of(stock, published, spaced, has_head), stock)
    file = folder / "tokenizer_config.json"  # as its author saved it
    saved = json.loads(file.read_bytes()) if file.exists() else {}
    name = saved.get("tokenizer_class") or model_spec.tokenizer_class
    spaced = families.takes_leading_space(name, model_spec.family, "backend" in saved)
    how = published, spaced, has_head
    # Without the user's token, which must not end up in a pickle.
    source = hub.source(settings, folder) | {"token": None}
    later: Callable[[], Any] = partial(stock_tokenizer, settings.name, source, folder)
    if settings.trust_remote_code:
        stock = stock_tokenizer(settings.name, hub.source(settings, folder), folder)
        return Vocabulary(_spec_of(stock, *how), stock)
    loaded: list[Any] = []

    def learn() -> dict[str, Any]:
        loaded.append(later())
        return _spec_of(loaded[0], *how)._asdict()

    key = ["tokenizer spec", model_spec.family, name, *how]
    spec = TokenizerSpec(**derived.remembered(key, learn, hub.tokenizer_files(folder)))
    return Vocabulary(spec, later if spec.rules else loaded[0] if loaded else later())


def stock_tokenizer(name: str, options: dict[str, Any], folder: Path) -> Any:
    import transformers

    no_files = ModelError(
        f"{name!r} has no usable tokenizer files. Save the tokenizer beside the model, "
        "or pass tokenizer=."
    )
    try:
        tokenizer = quietly(partial(transformers.AutoTokenizer.from_pretrained, **options))
    except (TypeError, AttributeError) as error:  # how transformers 4 reports an absent file
        raise no_files from error
    # Without files, transformers 5 makes up a vocabulary of the special tokens alone.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 2:
        raise no_files
    restore_saved_rules(tokenizer, folder)
    tokenizer.name_or_path = name
    return tokenizer


def _spec_of(stock: Any, published: bool, spaced: bool, has_head: bool) -> TokenizerSpec:
    """`published` follows bert-score's default tokenizers; otherwise its fast ones."""
    leading_space, like_python = published and spaced, published or has_head
    rules = rust_rules(stock, like_python) if hasattr(stock, "backend_tokenizer") else None
    splitter = RustSplitter(*rules) if rules else PythonSplitter(stock)
    prefix, suffix = _around_a_text(stock)
    tokens = sorted(stock.get_vocab().items(), key=lambda entry: entry[::-1])
    (probe,) = splitter([" " * leading_space + _PROBE], False)
    vocabulary_digest = digest(
        [token for token, _ in tokens], [str([*prefix, *probe.ids, *suffix])]
    )
    unweighted = sorted({stock.cls_token_id, stock.sep_token_id} - {None})
    wrapping = [
        *(np.array(ids, np.int64) for ids in (prefix, suffix)),
        unweighted,
        stock.truncation_side,
    ]
    ids = {name: getattr(stock, f"{name}_token_id") for name in "cls sep unk pad eos mask".split()}
    texts = (getattr(stock, f"{name}_token") for name in "pad bos eos cls sep".split())
    pair, segments = _around_a_pair(stock)
    return TokenizerSpec(
        class_name=type(stock).__name__,
        size=len(stock),
        declared_length=stock.model_max_length,
        truncation_side=stock.truncation_side,
        leading_space=leading_space,
        closes_once="T5Tokenizer" in type(stock).__name__ and (published or not rules),
        prefix=prefix,
        suffix=suffix,
        pair=pair,
        segments=segments,
        ids=ids | {"word_start": dict(tokens).get("▁")},
        markers=sorted(set(stock.all_special_ids) - {stock.unk_token_id}),
        marker_texts=[str(text) for text in texts if text],
        calibration=[
            stock.encode(text, verbose=False)[:_CALIBRATION_TOKENS] for text in CALIBRATION
        ],
        rules=rules,
        tokens_digest=_digest_of_tokens(stock),
        vocabulary_digest=vocabulary_digest,
        digest=digest([vocabulary_digest, splitter.description(), str(wrapping)]),
    )


def _digest_of_tokens(stock: Any) -> str:
    return digest([json.dumps(stock.get_vocab(), sort_keys=True)])


def _around_a_text(stock: Any) -> tuple[list[int], list[int]]:
    """Learnt from an example."""
    bare, wrapped = (stock.encode("a", add_special_tokens=special) for special in (False, True))
    if wrapped == bare and type(stock).__name__ == "BlenderbotTokenizer":
        wrapped.append(stock.eos_token_id)  # transformers 5 leaves it out, unlike 4
    if (start := _find(bare, wrapped, 0)) is None:
        raise ModelError(f"Cannot tell which special tokens {type(stock).__name__} adds.")
    return wrapped[:start], wrapped[start + len(bare) :]


def _around_a_pair(stock: Any) -> tuple[list[list[int]] | None, list[list[int]] | None]:
    bare = stock.encode("a", add_special_tokens=False)
    example = stock("a", "a")
    ids = example["input_ids"]
    types = example.get("token_type_ids")
    first = _find(bare, ids, 0)
    if first is None or (second := _find(bare, ids, first + len(bare))) is None:
        return None, None
    cuts = [0, first, first + len(bare), second, second + len(bare), len(ids)]
    parts = [slice(start, end) for start, end in pairwise(cuts)]
    return [ids[part] for part in parts[::2]], types and [types[part] for part in parts]


def _find(part: list[int], ids: list[int], start: int) -> int | None:
    return next(
        (at for at in range(start, len(ids)) if part and ids[at : at + len(part)] == part), None
    )
