"""Write tiny random-weight checkpoints, and the scores that bert-score gives with them.

Run it with bert-score 0.3.13 on transformers 4.57.6: see docs/contributing.md.
"""

import io
import json
import shutil
import string
import tempfile
from pathlib import Path

import bert_score
import sentencepiece
import tokenizers
import torch
import transformers as tf

HERE = Path(__file__).parent
TEXTS = json.loads((HERE / "reference-scores.json").read_text("utf-8"))["texts"]["en"]
CORPUS = [*TEXTS["cands"][:6], *TEXTS["refs"][:6], string.ascii_letters + string.digits]
CANDS = [*TEXTS["cands"], "cafe\u0301  and   ``tea''", "the old bridge " * 60]
REFS = [*TEXTS["refs"], "caf\u00e9 or tea", "the new bridge"]
DEPTH, LENGTH = 3, 96
WORK = Path(tempfile.mkdtemp())


def word_pieces(kind, specials="[PAD] [UNK] [CLS] [SEP] [MASK]", **options):
    trainer = tokenizers.BertWordPieceTokenizer(lowercase=False)
    trainer.train_from_iterator([*CORPUS, "\u00e9"], 220, 1, special_tokens=specials.split())
    return kind(*trainer.save_model(str(WORK)), **options)


def byte_pairs(kind, specials="<s> <pad> </s> <unk> <mask>", **options):
    trainer = tokenizers.ByteLevelBPETokenizer()
    trainer.train_from_iterator(CORPUS, 380, 1, special_tokens=specials.split())
    return kind(*trainer.save_model(str(WORK)), **options)


def rust_only(tokenizer):
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer.backend_tokenizer, **tokenizer.special_tokens_map
    )


def word_ends(kind):
    trainer = tokenizers.CharBPETokenizer(lowercase=True)
    specials = ["<s>", "</s>", "<pad>", "<unk>", *(f"<special{i}>" for i in range(10))]
    trainer.train_from_iterator(CORPUS, 220, 1, special_tokens=specials)
    return kind(*trainer.save_model(str(WORK)))


def sentence_pieces(kind, options=None, **training):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS * 3),
        model_writer=model,
        vocab_size=420,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **training,
    )
    path = Path(tempfile.mkdtemp(dir=WORK), "pieces.model")  # it is copied only when saved
    path.write_bytes(model.getvalue())
    return kind(str(path), **(options or {}))


BERT = {
    "hidden_size": 16,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "num_hidden_layers": DEPTH,
    "max_position_embeddings": LENGTH + 2,
}
BART = {"d_model": 16, "encoder_layers": DEPTH, "decoder_layers": 1}
BART |= {f"{side}_attention_heads": 2 for side in ("encoder", "decoder")}
BART |= {f"{side}_ffn_dim": 24 for side in ("encoder", "decoder")}
BART |= {"max_position_embeddings": LENGTH}
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 24, "num_heads": 2, "num_layers": DEPTH}
T5 |= {"num_decoder_layers": 1}
DEBERTA = BERT | {"relative_attention": True, "position_biased_input": False}
DEBERTA |= {"pos_att_type": ["c2p", "p2c"], "type_vocab_size": 0}
DEBERTA_2 = DEBERTA | {"position_buckets": 16, "share_att_key": True, "norm_rel_ebd": "layer_norm"}
T5_PIECES = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
DEBERTA_PIECES = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "pad_piece": "[PAD]"}
DEBERTA_PIECES |= {"bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
ALBERT_PIECES = {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1}
ALBERT_PIECES |= {"control_symbols": "[CLS],[SEP],[MASK]"}
BRACKETS = "[PAD] [CLS] [SEP] [UNK] [MASK]"

# Name: the config's class and values, and the tokenizer.
FAMILIES = {
    "albert": (
        tf.AlbertConfig,
        BERT | {"embedding_size": 8},
        sentence_pieces(tf.AlbertTokenizer, **ALBERT_PIECES),
    ),
    "bart": (tf.BartConfig, BART, byte_pairs(tf.BartTokenizer)),
    "bert": (tf.BertConfig, BERT, word_pieces(tf.BertTokenizer, do_lower_case=False)),
    "byt5": (tf.T5Config, T5 | {"feed_forward_proj": "gated-gelu"}, tf.ByT5Tokenizer()),
    "convbert": (
        tf.ConvBertConfig,
        BERT | {"embedding_size": 16},
        word_pieces(tf.ConvBertTokenizer),
    ),
    "deberta": (tf.DebertaConfig, DEBERTA, byte_pairs(tf.DebertaTokenizer, BRACKETS)),
    "deberta-v2": (
        tf.DebertaV2Config,
        DEBERTA_2 | {"conv_kernel_size": 3, "conv_act": "gelu"},
        sentence_pieces(tf.DebertaV2Tokenizer, **DEBERTA_PIECES),
    ),
    "deberta-v3": (
        tf.DebertaV2Config,
        DEBERTA_2,
        sentence_pieces(tf.DebertaV2Tokenizer, byte_fallback=True, **DEBERTA_PIECES),
    ),
    "distilbert": (
        tf.DistilBertConfig,
        {"dim": 16, "n_heads": 2, "hidden_dim": 24, "n_layers": DEPTH},
        word_pieces(tf.DistilBertTokenizer),
    ),
    "electra": (tf.ElectraConfig, BERT | {"embedding_size": 8}, word_pieces(tf.ElectraTokenizer)),
    "longformer": (
        tf.LongformerConfig,
        BERT | {"attention_window": [8] * DEPTH, "max_position_embeddings": LENGTH + 10},
        byte_pairs(tf.LongformerTokenizer),
    ),
    "mbart": (tf.MBartConfig, BART, sentence_pieces(tf.MBartTokenizer)),
    "modernbert": (
        tf.ModernBertConfig,
        BERT | {"local_attention": 8, "global_attn_every_n_layers": 2},
        rust_only(byte_pairs(tf.DebertaTokenizerFast, BRACKETS)),
    ),
    "mpnet": (
        tf.MPNetConfig,
        BERT,
        word_pieces(tf.MPNetTokenizer, "<s> <pad> </s> [UNK] <mask>"),
    ),
    "mt5": (tf.MT5Config, T5, sentence_pieces(tf.T5Tokenizer, {"extra_ids": 0}, **T5_PIECES)),
    "pegasus": (tf.PegasusConfig, BART, word_pieces(tf.BertTokenizer)),
    "roberta": (tf.RobertaConfig, BERT, byte_pairs(tf.RobertaTokenizer)),
    "roberta-prelayernorm": (tf.RobertaPreLayerNormConfig, BERT, byte_pairs(tf.RobertaTokenizer)),
    "t5": (tf.T5Config, T5, sentence_pieces(tf.T5Tokenizer, {"extra_ids": 0}, **T5_PIECES)),
    "xlm": (
        tf.XLMConfig,
        {"emb_dim": 16, "n_heads": 2, "n_layers": DEPTH, "max_position_embeddings": LENGTH},
        word_ends(tf.XLMTokenizer),
    ),
    "xlm-roberta": (tf.XLMRobertaConfig, BERT, sentence_pieces(tf.XLMRobertaTokenizer)),
    "xlnet": (
        tf.XLNetConfig,
        {"d_model": 16, "n_head": 2, "d_inner": 24, "n_layer": DEPTH},
        sentence_pieces(tf.XLNetTokenizer, control_symbols="<cls>,<sep>,<pad>,<mask>,<eod>,<eop>"),
    ),
}


def peer_scores(folder, layer):
    try:
        # One pair at a time, since bert-score's padding can reach its scores.
        scores = bert_score.score(CANDS, REFS, str(folder), layer, batch_size=1)
    except UnboundLocalError:  # DeBERTa v2 cannot run with no layers
        return None
    return [[round(value, 7) for value in measure.tolist()] for measure in scores]


recorded = {}
for name, (config_class, values, tokenizer) in FAMILIES.items():
    folder = HERE / "tiny" / name
    shutil.rmtree(folder, ignore_errors=True)
    torch.manual_seed(0)
    ids = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    model = tf.AutoModel.from_config(config_class(**values, **ids))
    for weight in model.parameters():  # the usual start is too near the identity to show a fault
        if weight.requires_grad:
            weight.data += 0.2 * torch.randn_like(weight)
    model.save_pretrained(folder)
    tokenizer.model_max_length = LENGTH
    tokenizer.save_pretrained(folder)
    recorded[name] = [peer_scores(folder, layer) for layer in range(DEPTH + 1)]
document = {"cands": CANDS, "refs": REFS, "scores": recorded}
(HERE / "tiny-scores.json").write_text(json.dumps(document) + "\n")
