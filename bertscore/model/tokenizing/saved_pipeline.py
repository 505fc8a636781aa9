"""Give a tokenizer back the rules that its checkpoint's files hold.

transformers 5 builds each family's usual tokenizer around the saved vocabulary, whatever the files
say. Some releases (5.20 does, 5.27 does not) also leave SentencePiece's map of characters out. A
copy that such a release saved has lost those rules for good, and is read as it stands.
"""

import base64
import json
from pathlib import Path
from typing import Any

import tokenizers

from bertscore.model.tokenizing.backends import character_map_among, normalizer_steps

Spec = dict[str, Any]  # of a Rust tokenizer, as in tokenizer.json

# tokenizer_config.json has the last word on these steps: on case, accents and the first space.
_CONFIGURED = ("BertNormalizer", "ByteLevel")


def restore_saved_pipeline(tokenizer: Any, folder: Path | None, is_users: bool = False) -> None:
    """Changes the `tokenizer`. The user's own keeps its steps, unless it has surely lost some."""
    if folder is None or not hasattr(tokenizer, "backend_tokenizer"):
        return
    model_name = tokenizer.vocab_files_names.get("vocab_file", "")
    spec = json.loads(tokenizer.backend_tokenizer.to_str())
    if (folder / "tokenizer.json").is_file():
        # The library fills in what an older file leaves out, such as the model's type.
        saved = json.loads(tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).to_str())
        changes = _from_saved_spec(spec, saved, is_users)
    elif model_name.endswith(".model") and (folder / model_name).is_file():
        changes = _from_sentencepiece(spec, folder / model_name)
    else:
        return
    if any(spec[part] != value for part, value in changes.items()):
        tokenizer._tokenizer = tokenizers.Tokenizer.from_str(json.dumps(spec | changes))


def _from_saved_spec(spec: Spec, saved: Spec, is_users: bool) -> Spec:
    if spec["model"]["type"] != saved["model"]["type"]:
        parts = ("model", "normalizer", "pre_tokenizer", "post_processor", "decoder")
        return {part: saved[part] for part in parts}
    if is_users:
        has_lost_map = _character_map(saved) and not _character_map(spec)
        return {"normalizer": saved["normalizer"]} if has_lost_map else {}
    changes = {"model": saved["model"]}
    for part in ("normalizer", "pre_tokenizer"):
        kinds = {(step or {}).get("type") for step in (spec[part], saved[part])}
        if len(kinds) > 1 or kinds.isdisjoint(_CONFIGURED):
            changes[part] = saved[part]
    return changes


def _from_sentencepiece(spec: Spec, file: Path) -> Spec:
    from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

    saved = ModelProto.FromString(file.read_bytes())
    changes = Spec()
    if saved.trainer_spec.model_type == TrainerSpec.BPE and spec["model"]["type"] == "Unigram":
        changes["model"] = _as_byte_pairs(spec["model"], {p.piece: p.score for p in saved.pieces})
    character_map = base64.b64encode(saved.normalizer_spec.precompiled_charsmap).decode()
    if character_map and not _character_map(spec):
        restored = [
            *(step for step in normalizer_steps(spec) if not _stands_in_for_map(step)),
            {"type": "Precompiled", "precompiled_charsmap": character_map},
            {"type": "Strip", "strip_left": False, "strip_right": True},
            {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "},
        ]
        changes["normalizer"] = {"type": "Sequence", "normalizers": restored}
    return changes


def _as_byte_pairs(unigram: Spec, scores: dict[str, float]) -> Spec:
    """SentencePiece joins those two neighbours first that give the piece with the best score."""
    ids = {piece: number for number, (piece, _) in enumerate(unigram["vocab"])}
    merges = [
        [piece[:cut], piece[cut:]]
        for piece in sorted(scores.keys() & ids.keys(), key=lambda p: (-scores[p], ids[p]))
        for cut in range(1, len(piece))
        if piece[:cut] in ids and piece[cut:] in ids
    ]
    unknown = unigram["vocab"][unigram["unk_id"]][0]
    options = {"unk_token": unknown, "fuse_unk": True, "byte_fallback": "<0x00>" in ids}
    return {"type": "BPE", "vocab": ids, "merges": merges, **options}


def _character_map(spec: Spec) -> str:
    return character_map_among(normalizer_steps(spec))


def _stands_in_for_map(step: Spec) -> bool:
    """The steps for case, accents and quotation marks are the model's own, and stay."""
    return step["type"] in ("NFC", "NFKC", "Strip") or "Regex" in step.get("pattern", ())
