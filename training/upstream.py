"""Published training data, as rows in the form of the rated data."""

import ast
import json
import re
from pathlib import Path
from typing import Any

from training import rated

_QUESTION_PROMPT = re.compile(
    r"Briefly answer the following question:\n(.*?)\nBear in mind[^\n]*\n"
    r"(.*)\nIn case the passages.*",
    re.DOTALL,
)
_TRIVIA_SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


def _json_lines(path: Path) -> rated.Rows:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def ragtruth(folder: Path, task: str) -> rated.Rows:
    """The training split of "QA" or "Summary", without the sources of the rated sample."""
    left_out = set(rated.read_cases("ragtruth_held_out_sources"))
    return [
        _ragtruth_row(row)
        for path in sorted(folder.glob("siyaqi/**/*.jsonl"), key=str)
        for row in _json_lines(path)
        if (row["split"], row["task_type"]) == ("train", task) and row["source_id"] not in left_out
    ]


def _ragtruth_row(row: dict[str, Any]) -> dict[str, Any]:
    if prompt := _QUESTION_PROMPT.fullmatch(row["document"]):
        passages = map(str.strip, re.split(r"(?m)^passage \d:", prompt[2]))
        question, source = prompt[1], list(filter(None, passages))
    else:
        question, source = "", row["document"].split("\n", 1)[1].removesuffix("output:").strip()
    labels = ast.literal_eval(row["labels"]) if isinstance(row["labels"], str) else row["labels"]
    return {
        "set": f"ragtruth-train-{row['task_type'].lower()}",
        "question": question,
        "source": source,
        "candidate": row["response"],
        "human": int(not labels),
        "unsupported": [[label["start"], label["end"]] for label in labels],
        "contradicted": [
            [label["start"], label["end"]] for label in labels if "Conflict" in label["label_type"]
        ],
    }


def trivia_answers(folder: Path) -> rated.Rows:
    """Five systems' answers to TriviaQA, as people judged them for EVOUNA."""
    questions = json.loads((folder / "wangcunxiang/QA-Eval/EVOUNA/TQ.json").read_text("utf-8"))
    return [
        {
            "question": row["question"],
            "candidate": row[f"answer_{system}"],
            "references": row["golden_answer"].split("/"),
            "system": system,
            "human": int(row[f"judge_{system}"]),
        }
        for row in questions
        for system in _TRIVIA_SYSTEMS
        if not row["improper"]
        and isinstance(row[f"answer_{system}"], str)
        and isinstance(row[f"judge_{system}"], bool)
    ]


def hard_trivia_answers(folder: Path) -> rated.Rows:
    """Most answers are right and quote the gold one, so the other kinds are oversampled."""
    wrong, quoting, reworded = [], [], []
    for row in trivia_answers(folder):
        quotes = any(gold.lower() in row["candidate"].lower() for gold in row["references"])
        (wrong if not row["human"] else quoting if quotes else reworded).append(row)
    return [*rated.sample(wrong, 500), *rated.sample(quoting, 500), *rated.sample(reworded, 350)]
