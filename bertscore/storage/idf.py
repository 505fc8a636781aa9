"""IDF tables on disk: JSON that names its format version and its tokenizer."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping

from bertscore.errors import InputError
from bertscore.limits import MAX_LINE_CHARACTERS
from bertscore.storage.writing import write_text
from bertscore.text_files import TextFile

_FORMAT, _VERSION = "bertscore-idf", 1


def write_idf(
    path: str | os.PathLike[str],
    weights: Mapping[int, float],
    default: float,
    name: str,
    digest: str,
) -> None:
    """`name` and `digest` identify the tokenizer whose ids the keys are."""
    document = {
        "format": _FORMAT,
        "version": _VERSION,
        "tokenizer": {"name": name, "digest": digest},
        "default": default,
        "weights": weights,
    }
    write_text(path, json.dumps(document, indent=1) + "\n")


def read_idf(path: str | os.PathLike[str], name: str, digest: str) -> defaultdict[int, float]:
    """The table, if it was made with the tokenizer that `digest` identifies."""
    text = "".join(TextFile(path).lines(MAX_LINE_CHARACTERS))
    try:
        document = json.loads(text)
        if document["format"] != _FORMAT:
            raise ValueError(f"its format is {document['format']!r}")
        if (version := document["version"]) != _VERSION:
            raise InputError(
                f"{path} has format version {version!r}, and this release reads version "
                f"{_VERSION}. Upgrade bertscore."
            )
        if document["tokenizer"]["digest"] != digest:
            raise InputError(
                f"{path} was made with the tokenizer of {document['tokenizer']['name']!r}, whose "
                f"ids differ from this scorer's ({name!r}; use_fast_tokenizer matters too). "
                "Compute the table again with this scorer."
            )
        default = document["default"]
        return defaultdict(lambda: default, {int(k): v for k, v in document["weights"].items()})
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path} is not an IDF table ({type(error).__name__}: {error}). "
            "Write one with `scorer.save_idf`."
        ) from None
