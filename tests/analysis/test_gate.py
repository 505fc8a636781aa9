"""`--fail-if-worse`: it passes equal builds, and fails a worse or a broken one."""

import numpy as np
import pandas as pd
import pytest
from samples import ROOT

from bertscore.analysis.comparison import run_comparison
from bertscore.analysis.regressions import regressions


def fails(old, new, max_drop=0.0, **options):
    comparison = run_comparison({"old": old, "new": new}, resamples=100, **options)
    return list(regressions(comparison, max_drop))


def builds(draw, kind):
    """Two equal systems on 100 segments, and their documents."""
    hardness = draw.normal(0.9, 0.02, 10).repeat(10) + draw.normal(0, 0.015, 100)
    old, new = (
        hardness + draw.normal(0, 0.01, (2, 10)).repeat(10, 1) + draw.normal(0, 0.008, (2, 100))
    )
    if kind == "few rows change":
        new = np.where(draw.random(100) < 0.07, new, old)
    if kind == "both break now and then":
        old, new = (np.where(draw.random(100) < 0.05, 0.7, own) for own in (old, new))
    return old, new, np.arange(10).repeat(10)


@pytest.mark.parametrize("kind", ["all rows change", "few rows change", "both break now and then"])
@pytest.mark.large
def test_at_most_7_in_100_equal_builds_fail(kind):
    draw = np.random.default_rng(0)
    failed = [
        fails(old, new, documents=ids) for old, new, ids in (builds(draw, kind) for _ in range(300))
    ]
    assert np.mean(list(map(bool, failed))) <= 0.07


@pytest.mark.parametrize("kind", ["all rows change", "few rows change"])
def test_three_collapsed_scores_of_100_fail_whatever_the_other_rows_do(kind):
    draw = np.random.default_rng(0)
    for _ in range(20):
        old, new, documents = builds(draw, kind)
        new[[4, 37, 81]] = 0.75
        (reason,) = fails(old, new, documents=documents, max_drop=0.05)
        assert "collapsed" in reason
        assert all(f"row {row} (-0." in reason for row in (4, 37, 81))


def test_the_test_is_one_sided_and_max_drop_lets_a_tiny_fall_pass():
    old = np.linspace(0.8, 0.9, 50)
    five_lower = old - 0.001 * (np.arange(50) < 5)
    assert "one-sided p = 0.031" in fails(old, five_lower)[0]
    assert not fails(five_lower, old)
    assert fails(old, old - 0.001, max_drop=0.0009)
    assert not fails(old, old - 0.001, max_drop=0.002)


def test_a_fall_in_one_subset_fails_although_the_mean_holds():
    old, by = np.linspace(0.8, 0.9, 60), ["de", "hi"] * 30
    new = old + np.tile([0.01, -0.01], 30)
    assert not fails(old, new)
    assert "by 0.0100 in its score in 'hi' (higher is better" in fails(old, new, by=by)[0]


@pytest.mark.checkpoint
@pytest.mark.parametrize("message", ["Internal Server Error", "Error 500 (request {})", ""])
def test_three_error_messages_among_100_outputs_fail_the_command(command, message):
    old, refs = (
        (ROOT / f"examples/{n}.txt").read_text().splitlines() for n in ("candidates", "references")
    )
    frame = pd.DataFrame({"old": old, "reference": refs}).sample(100, replace=True, random_state=0)
    frame = frame.reset_index(drop=True).assign(new=lambda rows: rows["old"])
    frame.loc[[3, 50, 77], "new"] = [message.format(number) for number in (1, 22, 333)]
    frame.to_csv("t.csv")
    words = "compare t.csv --candidate old new --fail-if-worse".split()
    status, _, error = command(*words, model=("-m", "distilroberta-base"))
    assert status == 1
    assert "3 outputs that collapsed" in error
    assert "segment 51 (-0." in error


def test_one_text_for_all_inputs_fails_although_no_score_fell(command):
    outage = "503 Service Unavailable"
    frame = pd.DataFrame({"old": ["x", "y", "z"], "new": outage})
    frame.assign(reference=[f"{outage} {word}" for word in "abc"]).to_csv("t.csv")
    status, _, said = command("compare", "t.csv", "--candidate", "old", "new", "--fail-if-worse")
    assert (status, outage in said, "is worse" in said) == (1, True, False)
