"""Score, compare and plot in the current folder, with none of the extras installed."""

import pydoc
import sys
from pathlib import Path

import bertscore
from bertscore import *  # noqa: F403
from bertscore.integrations.training import reward

options = {"model_type": Path(__file__).parent / "data/tiny/roberta", "num_layers": 2}
refs = ["Today it rained.", "People like foreign cars.", "No one asked her why."]
systems = {"copy": refs, "shuffled": refs[1:] + refs[:1]}
scorer = bertscore.BERTScorer(clean="chat", lang="English", **options)

assert bertscore.score(refs, refs, **options).f1.min() > 0.9999
table = bertscore.write_report(systems, refs, scorer, "report.html")
assert table.loc["shuffled", "delta"] < 0
assert "toprule" in bertscore.format_comparison(table, "booktabs")
bertscore.plot_comparison(table, "systems.pdf")
scorer.plot_example(refs[0], refs[1], "pair.png")
assert reward(scorer)(refs[:1], reference=refs[:1])[0] > 0.9999
assert "BERTScorer" in pydoc.render_doc(bertscore)
assert not [name for name in sys.modules if name.startswith("bertscore.checks.")]

for extra, call in [
    ("checks", lambda: bertscore.check_support("a", "b")),
    ("checks", lambda: bertscore.Checker()),
    ("checks", lambda: bertscore.score("a", "b", preset="long_answer")),
    ("metrics", lambda: bertscore.compare(systems, refs, scorer, metrics=["bleu"])),
]:
    message = ""
    try:
        call()
    except ImportError as error:
        message = str(error)
    assert f'".[{extra}]"' in message
