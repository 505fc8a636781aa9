"""The options, checked once into a frozen object that all the other code trusts.

Each field also carries its explanation and its flag, so `help()` and `--help` come from here.
"""

import argparse
import copy
import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, TypeVar

from bertscore.errors import InputError, InputTypeError, brief
from bertscore.options import catalog, languages, validation
from bertscore.options.validation import amount, flag, path, whole_number
from bertscore.registry import PRESETS

T = TypeVar("T")
S = TypeVar("S", bound="Settings")
Check = Callable[[str, Any], Any]

CACHE_MB = 256
BY_REFERENCES = "references"  # the value of rescale_with_baseline that needs no file
_positive = partial(whole_number, minimum=1)


def _option(default: Any, check: Check | None, about: str, loads: bool = False, **cli: Any) -> Any:
    """`loads` says that the option is fixed when the model loads. `cli` goes to argparse."""
    if default is False and "nargs" not in cli:
        cli["action"] = "store_true"
    metadata = {"check": check, "about": about, "loads": loads, "cli": cli}
    return field(default=default, metadata=metadata)


def _choice(allowed: str, about: str, loads: bool = False) -> Any:
    def check(option: str, value: object) -> str:
        return validation.choice(option, str(value).removeprefix("torch."), allowed.split())

    return _option(allowed.split()[0], check, about, loads, choices=allowed.split())


def _rescaling(option: str, value: object) -> bool | str:
    if not isinstance(value, str):
        return flag(option, value)
    if value != BY_REFERENCES:
        raise InputTypeError(
            f"{option}={brief(value)} must be True or False, or {BY_REFERENCES!r}."
        )
    return value


def _transient(about: str, **more: Any) -> Any:
    """An object of the user's that is used while loading, and then let go."""
    return field(default=None, repr=False, compare=False, metadata={"about": about, **more})


@dataclass(frozen=True, kw_only=True)
class Settings:
    # fmt: off
    lang: str | None = _option(None, None,
        "The language, as a code such as en, ja, sr-Latn or en-sci, or as a name. It picks the "
        "model and the baseline.")
    model_type: str | None = _option(None, path,
        "A model's name on the Hugging Face hub, or its folder. The default depends on lang.",
        loads=True, short="-m", name="model")
    num_layers: int | None = _option(None, validation.layer,
        "The layer whose vectors are matched. -1 is the last. The default is a known model's best "
        "one, or else a sentence embedder's last.",
        loads=True, short="-l", type=int)
    all_layers: bool = _option(False, flag,
        "Score with every layer, so that each result gains a first axis.", loads=True, name=None)
    preset: str | None = _option(None, None,
        "A measured variant of the metric. "
        + " ".join(f"{name!r} {preset.use}." for name, preset in PRESETS.items()))
    idf: bool = _option(False, flag,
        "Give rare tokens more weight, by their inverse document frequency in the references.")
    rescale_with_baseline: bool | str = _option(False, _rescaling,
        "Stretch the scores so that unrelated sentences get about 0. With 'references', the "
        "baseline comes from your references, for any model, language or domain.",
        nargs="?", const=True, type=lambda word: word or True, metavar="references")
    baseline_path: str | None = _option(None, path,
        "Your own baseline file to rescale with, in place of the built-in one.")
    copy_of: str | None = _option(None, path,
        "The known model that your folder holds a copy of. Its layer and baselines then apply.",
        loads=True, metavar="MODEL")
    multi_ref: str = _choice("max best mean",
        "With several references, take each measure's 'max' (the default), all measures from "
        "the 'best' reference by F1, or their 'mean'.")
    clean: str = _choice("safe chat none",
        "What to take off every text first: what no reader sees, and reasoning blocks ('safe', the "
        "default); also Markdown, citations, emoji and typographic marks ('chat'); or 'none'.")
    long_text: str = _choice("window truncate error",
        "For a text over the model's limit: score all of it by 'window' (the default), 'truncate' "
        "it with a warning, as bert-score does, or raise an 'error'.")
    max_length: int | None = _option(None, _positive,
        "The most tokens that the model reads at once, special ones included. The default is the "
        "model's own limit.", type=int)
    lowercase: bool = _option(False, flag,
        "Put every text in lower case first, so that casing does not count.")
    use_fast_tokenizer: bool = _option(False, flag,
        "Tokenize as bert-score's fast tokenizers do, with no space before a RoBERTa text. This "
        "changes the scores, and not the speed.", loads=True)
    start_token: bool = _option(True, flag,
        "Put a start token before each text for a decoder such as GPT-2, whose first vector means "
        "nothing otherwise. bert-score does not.", action=argparse.BooleanOptionalAction)
    dtype: str = _choice("float32 bfloat16 float16 int8 fast",
        "The dtype of the model's matrix multiplications. The default is 'float32'; 'fast' picks "
        "the quickest one that suits this model and machine.", loads=True)
    device: str | None = _option(None, validation.device,
        "Where to run, such as cpu, cuda:1 or mps. The default is the best device found.",
        loads=True)
    batch_size: int | None = _option(None, _positive,
        "The most texts in one pass through the model. By default, a token budget decides.",
        short="-b", type=int)
    cache_mb: float = _option(CACHE_MB, amount,
        "Megabytes of vectors to keep for texts that come again. 0 keeps none.",
        loads=True, type=float)
    store: str | None = _option(None, validation.full_path,
        "A file in which to keep the scores, so that no row is scored twice.", metavar="FILE")
    nthreads: int = _option(4, None,
        "Accepted for bert-score's sake. It has no effect.", type=int)
    revision: str | None = _option(None, None,
        "The model's branch, tag or commit on the hub.", loads=True)
    trust_remote_code: bool = _option(False, flag,
        "Let the model run the Python code that comes with it.", loads=True)
    cache_dir: str | None = _option(None, path,
        "The folder that holds downloaded models. The default is Hugging Face's own.", loads=True)
    token: str | bool | None = _transient(
        "Your Hugging Face access token, for a gated or private model. The default is the one "
        "that you logged in with.", check=validation.secret, cli={})
    suits_int8: bool = field(default=False, metadata={"loads": True,
        "about": "A preset sets this if it has been measured in int8, and stays close."})
    idf_table: Mapping[int, float] | None = _transient("The mapping that was passed as idf.")
    idf_sents: Any = _transient("The texts to compute the IDF weights from.")
    model: Any = _transient("A loaded transformers model. The scores come from a copy of it.")
    tokenizer: Any = _transient("A loaded transformers tokenizer, which is also copied.")
    # fmt: on

    def __post_init__(self) -> None:
        assign = partial(object.__setattr__, self)
        if isinstance(table := vars(self)["idf"], Mapping):
            assign("idf_table", table or None)
            assign("idf", bool(table))
        for setting in fields(self):
            value = getattr(self, setting.name)
            check = setting.metadata.get("check")
            if check and not (value is None and setting.default is None):
                assign(setting.name, check(setting.name, value))
        if self.model is not None and not hasattr(self.model, "config"):
            raise InputTypeError(
                f"model={brief(self.model)} is not a loaded transformers model. "
                "Pass a name or a folder as model_type."
            )
        has_model = self.model_type is not None or self.model is not None
        if self.copy_of and not has_model:
            raise InputError("copy_of says which model a folder holds. Pass that as model_type.")
        if self.rescales_by_references and self.baseline_path:
            raise InputError("Give either baseline_path or rescale_with_baseline='references'.")
        is_used = not has_model or (self.rescale_with_baseline is True and not self.baseline_path)
        if self.lang is not None:
            assign("lang", languages.language_code(self.lang, is_used))

    @property
    def name(self) -> str:
        """The model's name or folder."""
        if self.model_type is not None:
            return self.model_type
        if self.model is not None:
            return str(getattr(self.model, "name_or_path", "") or type(self.model).__name__)
        if self.lang is None:
            raise InputError("No model was chosen. Give lang (such as 'en') or model_type.")
        return languages.default_model(self.lang)

    @property
    def rescales_by_references(self) -> bool:
        return self.rescale_with_baseline == BY_REFERENCES

    @property
    def known_name(self) -> str:
        """The name under which the catalog would list the model."""
        return catalog.short_name(self.copy_of or self.name)

    def changed(self: S, **values: Any) -> S:
        """A copy with some values that are known to be valid, so that nothing is checked again."""
        other = copy.copy(self)
        vars(other).update(values)
        return other

    def completed(self) -> "Settings":
        """With the default model filled in, and the layer of a known one."""
        layer = self.num_layers
        if layer is None:
            layer = catalog.best_layers().get(self.known_name)
        return self.changed(model_type=self.name, num_layers=layer)

    def without_user_objects(self: S) -> S:
        """Without the objects that only loading needs."""
        return self.changed(
            **{setting.name: None for setting in fields(self) if not setting.compare}
        )

    def loading_key(self) -> tuple[Any, ...]:
        """Equal for settings that can share one loaded model."""
        return tuple(
            getattr(self, setting.name) for setting in fields(self) if setting.metadata.get("loads")
        )


def documents_options(public: T) -> T:
    """Add each option in the signature to the "Args:" list that ends the docstring."""
    text = inspect.cleandoc(public.__doc__ or "")
    about = {setting.name: setting.metadata["about"] for setting in fields(Settings)}
    for name in inspect.signature(public).parameters:  # type: ignore[arg-type]
        if name in about and f"\n    {name}:" not in text:
            line = f"    {name}: {about[name]}"
            text += "\n" + textwrap.fill(line, 96, subsequent_indent=" " * 8)
    public.__doc__ = text
    return public
