"""A tokenizer as plain data, so that only a model's first use has to import transformers."""

import copy
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bertscore.digests import digest
from bertscore.errors import ModelError
from bertscore.model import families
from bertscore.model.inference import quiet_transformers
from bertscore.model.loading import hub
from bertscore.model.ragged import Ids
from bertscore.model.spec import ModelSpec
from bertscore.model.tokenizing.backends import (
    FastTokenizerBackend,
    SlowTokenizerBackend,
    TokenizerBackend,
    fast_backend_arguments,
)
from bertscore.model.tokenizing.saved_pipeline import restore_saved_pipeline
from bertscore.model.tokenizing.scripts import Scripts
from bertscore.options.settings import Settings
from bertscore.storage import derived
from bertscore.version import is_transformers_4

_PROBE = "The Café's 12 tables, naïvely re-arranged."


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
    ids: dict[str, int | None]  # of cls, sep, unk, pad, bos, eos, mask and a bare word_start
    special_ids: list[int]  # every special id but the unknown token's
    special_tokens: list[str]
    backend_arguments: (
        list[Any] | None
    )  # for a `FastTokenizerBackend`, if the tokenizer has that form
    tokens_digest: str
    vocabulary_digest: str  # equal for tokenizers that give the same ids, on every transformers
    digest: str


@dataclass
class Vocabulary:
    spec: TokenizerSpec
    source: Any  # the tokenizer of transformers, or what loads it
    # Made on first use. Before Python 3.12, `cached_property` holds a lock that a fork inherits.
    _backend: TokenizerBackend | None = None
    _scripts: Scripts | None = None

    @property
    def hf_tokenizer(self) -> Any:
        if not hasattr(self.source, "convert_ids_to_tokens"):
            loaded = self.source()
            if _digest_of_tokens(loaded) != self.spec.tokens_digest:
                raise ModelError(
                    f"The tokenizer of {loaded.name_or_path!r} has been saved over since the model "
                    "was loaded. Make a new scorer."
                )
            self.source = loaded
        return self.source

    @property
    def backend(self) -> TokenizerBackend:
        if self._backend is None:
            arguments = self.spec.backend_arguments
            self._backend = (
                FastTokenizerBackend(*arguments)
                if arguments
                else SlowTokenizerBackend(self.hf_tokenizer)
            )
        return self._backend

    @property
    def scripts(self) -> Scripts:
        if self._scripts is None:
            self._scripts = Scripts(self.backend.vocabulary())
        return self._scripts

    def encode(self, texts: list[str], longest: int) -> list[Ids]:
        """The first ids of each text just as it is written, with special tokens."""
        prefix, suffix = (np.array(ids, np.int64) for ids in (self.spec.prefix, self.spec.suffix))
        return [ids[:longest] for ids in self.backend(texts, False).ids.wrapped(prefix, suffix)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.spec, self.source)


def load(settings: Settings, model_spec: ModelSpec, has_head: bool, folder: Path) -> Vocabulary:
    published = not settings.use_fast_tokenizer
    if settings.tokenizer is not None:
        hf_tokenizer = copy.deepcopy(settings.tokenizer)
        restore_saved_pipeline(hf_tokenizer, hub.folder_of(hf_tokenizer, settings), is_users=True)
        is_new = not is_transformers_4()
        spaced = families.takes_leading_space(
            type(hf_tokenizer).__name__, model_spec.family, is_new
        )
        return Vocabulary(_spec_of(hf_tokenizer, published, spaced, has_head), hf_tokenizer)
    file = folder / "tokenizer_config.json"  # as its author saved it
    saved = json.loads(file.read_bytes()) if file.exists() else {}
    name = saved.get("tokenizer_class") or model_spec.tokenizer_class
    spaced = families.takes_leading_space(name, model_spec.family, "backend" in saved)
    how = published, spaced, has_head
    # Without the user's token, which must not end up in a pickle.
    source = hub.source(settings, folder) | {"token": None}
    later: Callable[[], Any] = partial(load_hf_tokenizer, settings.name, source, folder)
    if settings.trust_remote_code:
        hf_tokenizer = load_hf_tokenizer(settings.name, hub.source(settings, folder), folder)
        return Vocabulary(_spec_of(hf_tokenizer, *how), hf_tokenizer)
    loaded: list[Any] = []

    def learn() -> dict[str, Any]:
        loaded.append(later())
        return _spec_of(loaded[0], *how)._asdict()

    key = ["tokenizer spec", TokenizerSpec._fields, "bos", model_spec.family, name, *how]
    spec = TokenizerSpec(**derived.get_or_compute(key, learn, hub.tokenizer_files(folder)))
    return Vocabulary(spec, later if spec.backend_arguments else loaded[0] if loaded else later())


def load_hf_tokenizer(name: str, options: dict[str, Any], folder: Path) -> Any:
    no_files = ModelError(
        f"{name!r} has no usable tokenizer files. Save the tokenizer beside the model, "
        "or pass tokenizer=."
    )
    try:
        with quiet_transformers() as transformers:
            tokenizer = transformers.AutoTokenizer.from_pretrained(**options)
    except (TypeError, AttributeError) as error:  # how transformers 4 reports an absent file
        raise no_files from error
    # Without files, transformers 5 makes up a vocabulary of the special tokens alone.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 2:
        raise no_files
    restore_saved_pipeline(tokenizer, folder)
    tokenizer.name_or_path = name
    return tokenizer


def _spec_of(hf_tokenizer: Any, published: bool, spaced: bool, has_head: bool) -> TokenizerSpec:
    """`published` follows bert-score's default tokenizers; otherwise its fast ones."""
    leading_space, like_python = published and spaced, published or has_head
    backend_arguments = (
        fast_backend_arguments(hf_tokenizer, like_python)
        if hasattr(hf_tokenizer, "backend_tokenizer")
        else None
    )
    backend = (
        FastTokenizerBackend(*backend_arguments)
        if backend_arguments
        else SlowTokenizerBackend(hf_tokenizer)
    )
    prefix, suffix = _around_a_text(hf_tokenizer)
    tokens = sorted(hf_tokenizer.get_vocab().items(), key=lambda entry: entry[::-1])
    probe = backend([" " * leading_space + _PROBE], False).ids.values.tolist()
    vocabulary_digest = digest([token for token, _ in tokens], [str([*prefix, *probe, *suffix])])
    unweighted = sorted({hf_tokenizer.cls_token_id, hf_tokenizer.sep_token_id} - {None})
    wrapping = [
        *(np.array(ids, np.int64) for ids in (prefix, suffix)),
        unweighted,
        hf_tokenizer.truncation_side,
    ]
    ids = {
        name: getattr(hf_tokenizer, f"{name}_token_id")
        for name in "cls sep unk pad bos eos mask".split()
    }
    texts = (getattr(hf_tokenizer, f"{name}_token") for name in "pad bos eos cls sep".split())
    pair, segments = _around_a_pair(hf_tokenizer)
    return TokenizerSpec(
        class_name=type(hf_tokenizer).__name__,
        size=len(hf_tokenizer),
        declared_length=hf_tokenizer.model_max_length,
        truncation_side=hf_tokenizer.truncation_side,
        leading_space=leading_space,
        closes_once="T5Tokenizer" in type(hf_tokenizer).__name__
        and (published or not backend_arguments),
        prefix=prefix,
        suffix=suffix,
        pair=pair,
        segments=segments,
        ids=ids | {"word_start": dict(tokens).get("▁")},
        special_ids=sorted(set(hf_tokenizer.all_special_ids) - {hf_tokenizer.unk_token_id}),
        special_tokens=[str(text) for text in texts if text],
        backend_arguments=backend_arguments,
        tokens_digest=_digest_of_tokens(hf_tokenizer),
        vocabulary_digest=vocabulary_digest,
        digest=digest([vocabulary_digest, backend.description(), str(wrapping)]),
    )


def _digest_of_tokens(hf_tokenizer: Any) -> str:
    return digest([json.dumps(hf_tokenizer.get_vocab(), sort_keys=True)])


def _around_a_text(hf_tokenizer: Any) -> tuple[list[int], list[int]]:
    """Learnt from an example."""
    bare, wrapped = (
        hf_tokenizer.encode("a", add_special_tokens=special) for special in (False, True)
    )
    if wrapped == bare and type(hf_tokenizer).__name__ == "BlenderbotTokenizer":
        wrapped.append(hf_tokenizer.eos_token_id)  # transformers 5 leaves it out, unlike 4
    if (start := _find(bare, wrapped, 0)) is None:
        raise ModelError(f"Cannot tell which special tokens {type(hf_tokenizer).__name__} adds.")
    return wrapped[:start], wrapped[start + len(bare) :]


def _around_a_pair(hf_tokenizer: Any) -> tuple[list[list[int]] | None, list[list[int]] | None]:
    bare = hf_tokenizer.encode("a", add_special_tokens=False)
    example = hf_tokenizer("a", "a")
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
