"""Texts, tiny checkpoints and comparisons that the tests share."""

import shutil
from pathlib import Path

import pytest
import tokenizers
import torch
import transformers

from bertscore import BERTScorer

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests/data"
TINY = DATA / "tiny"
TINY_LENGTH = 96

CANDS = [
    "Rain fell today",
    "consumers prefer imported cars",
    "the train was late, and nobody asked",
]
REFS = ["Today it rained", "people like foreign cars", "no one asked her why"]
LONG = " ".join(f"the {word} bridge" for word in "old late new rain plan cars".split() * 12)
AS_BERT_SCORE = {"clean": "none", "long_text": "truncate"}

quiet = pytest.mark.filterwarnings("ignore::bertscore.errors.BERTScoreWarning")


def tiny(family="roberta", num_layers=2, **options):
    return BERTScorer(TINY / family, num_layers, **options)


def classifier(folder, family="roberta", labels=("NEUTRAL", "Entailment", "contradiction")):
    """A tiny entailment model with random weights."""
    shutil.copytree(TINY / family, folder)
    config = transformers.AutoConfig.from_pretrained(folder, id2label=dict(enumerate(labels)))
    config.initializer_range = config.init_std = 0.3
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    return folder


def decoder(folder, family="gpt2"):
    """A tiny causal language model with random weights and its tokenizer, both also saved."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY / "roberta")
    plain = tokenizers.Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    start = "<s> $A" if family == "llama" else "$A"  # Llama's tokenizer adds it, and GPT-2's not.
    plain.post_processor = tokenizers.processors.TemplateProcessing(
        start, special_tokens=[("<s>", tokenizer.bos_token_id)]
    )
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=plain, bos_token="<s>")
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    more = {
        "llama": {"intermediate_size": 32},
        "gpt_neox": {"intermediate_size": 32},
        "opt": {"ffn_dim": 32, "word_embed_proj_dim": 8, "init_std": 0.3},
        "gemma2": {"intermediate_size": 32, "head_dim": 8, "num_key_value_heads": 1},
    }
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        max_position_embeddings=TINY_LENGTH,
        initializer_range=0.3,
        **sizes | more.get(family, {}),
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return model, tokenizer


def stacked(scores):
    return torch.stack([torch.as_tensor(measure, dtype=torch.float32) for measure in scores])


def assert_same(found, expected, tolerance=1e-5):
    torch.testing.assert_close(stacked(found), stacked(expected), atol=tolerance, rtol=0)


def with_lora(folder, kind=transformers.AutoModel, **options):
    """The model in the folder, with an adapter of the real PEFT that changes its scores."""
    import peft

    torch.manual_seed(0)
    config = peft.LoraConfig(r=2, target_modules="all-linear", init_lora_weights=False, **options)
    return peft.get_peft_model(kind.from_pretrained(folder), config).eval()
