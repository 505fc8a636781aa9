"""The core knows nothing of the optional checks."""

import re

from samples import ROOT


def test_the_metric_the_model_and_the_options_name_no_check():
    words = re.compile(r"bertscore\.checks|the checks|verdict|long_answer|check_(answers|support)")
    files = [
        p for part in ("metric", "model", "options") for p in ROOT.glob(f"bertscore/{part}/**/*.py")
    ]
    assert len(files) > 30
    assert [path.name for path in files if words.search(path.read_text("utf-8").lower())] == []
