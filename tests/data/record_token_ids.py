"""Write token-ids.json. Run it with bert-score 0.3.13 on transformers 4.57.6."""

import json
import sys
from pathlib import Path

from bert_score.utils import get_tokenizer, sent_encode

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
from odd_strings import mark, odd_strings  # noqa: E402

TINY = "albert bart bert byt5 deberta deberta-v3 mbart mpnet roberta t5 xlm xlm-roberta xlnet"
REAL = "distilroberta-base distilbert-base-uncased bert-base-multilingual-cased bert-base-chinese"
REAL += " xlm-roberta-base t5-small"
FAST = "distilroberta-base xlm-roberta-base MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
FAST += " cross-encoder/nli-deberta-v3-base"

cases = [(f"tiny/{name}", False) for name in TINY.split()]
cases += [(name, False) for name in REAL.split()] + [(name, True) for name in FAST.split()]
recorded = []
for name, fast in cases:
    tokenizer = get_tokenizer(str(HERE / name) if name.startswith("tiny/") else name, fast)
    marks = " ".join(mark(sent_encode(tokenizer, text)) for text in odd_strings())
    recorded.append(json.dumps({"model": name, "fast": fast, "marks": marks}))
(HERE / "token-ids.json").write_text("[" + ",\n".join(recorded) + "]\n")
