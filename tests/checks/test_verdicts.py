"""Verdicts wherever scores go: asserted, summarized, compared, shown and rewarded."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import CANDS, REFS, classifier, quiet, tiny
from scipy import stats

import bertscore
from bertscore import InputError, Verdicts
from bertscore.checks.row_scores import RowScore, SentenceScore
from bertscore.integrations.training import reward
from bertscore.metric.signature import Signature
from bertscore.options.inputs import Row

S, WRONG = "The bridge reopened on Monday.", "The bridge is closed."


def verdicts(*probabilities, text=WRONG, threshold=0.5):
    def row_score(probability):
        sentence = SentenceScore(0, len(text), probability, False, False, [(0, 0, len(S))], [])
        return RowScore(probability, frozenset(), [sentence])

    return Verdicts(
        check="support",
        rows=[Row(text, (S,))] * len(probabilities),
        _scores=list(map(row_score, probabilities)),
        _signatures=[Signature({"check": "support", "model": "m"})],
        threshold=threshold,
    )


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    return classifier(tmp_path_factory.mktemp("nli") / "model")


def test_verdicts_are_true_only_if_there_are_rows_and_all_passed():
    assert verdicts(0.9, 0.5)
    assert not verdicts(0.9, 0.4)
    assert not verdicts()
    assert "no rows" in repr(verdicts())


def test_pytest_shows_the_failing_sentences_with_their_evidence(tmp_path):
    text = "The bridge is closed, " + "and very much so, " * 12 + "said nobody."
    (tmp_path / "v.pickle").write_bytes(pickle.dumps(verdicts(0.1, 0.2, text=text)))
    test = "import pickle\ndef test():\n    assert pickle.load(open('v.pickle', 'rb'))"
    (tmp_path / "test_it.py").write_text(test)
    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True
    )
    assert f"row 1: unsupported {text!r}; evidence {S!r}" in done.stdout


def test_the_threshold_moves_rows_sentences_and_the_signature(judge):
    strict = verdicts(0.6, 0.8, threshold=0.7)
    assert strict.passed.tolist() == strict.sentences["passed"].tolist() == [False, True]
    assert strict.supported.tolist() == [0, 1]
    assert "|threshold:0.7|" in bertscore.check_answers("1", 1, threshold=0.7).signature
    with pytest.raises(InputError, match="threshold=70 must be a number from 0 to 1"):
        bertscore.check_support(S, S, threshold=70, model_type=judge)


def test_a_pass_rate_has_an_exact_interval_also_where_all_rows_pass():
    assert bertscore.summarize(verdicts(*[1] * 20)) == pytest.approx((1, 0.025 ** (1 / 20), 1))
    assert bertscore.summarize(verdicts(0, 0, 0).passed).high == pytest.approx(1 - 0.025 ** (1 / 3))


def test_two_systems_get_mcnemars_exact_test_and_bonett_and_prices_interval():
    old, new = verdicts(*[1] * 30, *[0] * 10), verdicts(*[0] * 9, *[1] * 23, *[0] * 8)
    frame = bertscore.compare({"old": old, "new": new})
    row = frame.loc["new"]
    assert frame["pass_rate"].tolist() == [0.75, 0.575]
    assert row[["wins", "ties", "losses"]].tolist() == [2, 29, 9]
    assert row["p_value"] == pytest.approx(2 * stats.binom.cdf(2, 11, 0.5))
    assert row[["delta_low", "delta_high"]].tolist() == pytest.approx([-0.3272, -0.0061], abs=1e-4)
    assert "McNemar" in bertscore.format_comparison(frame)
    assert "support check (m)" in bertscore.format_comparison(frame, "booktabs")
    assert bertscore.plot_comparison(frame).axes[0].get_xlabel().startswith("Pass rate")
    assert bertscore.differences(old, new)["row"][:9].tolist() == list(range(9))


def test_verdicts_are_correlated_by_their_probability():
    assert bertscore.correlate(verdicts(0.1, 0.2, 0.3, 0.4), [0, 0, 1, 1]).auc.value == 1


def test_the_report_opens_with_the_rows_that_went_from_pass_to_fail(tmp_path):
    bertscore.write_report(
        {"old": verdicts(0, 1, 1), "new": verdicts(1, 1, 0)}, path=tmp_path / "r.html"
    )
    headings = re.findall(r"<h2>(From [^,]+)|<b>(Row \d)", (tmp_path / "r.html").read_text())
    assert ["".join(found) for found in headings] == [
        "From pass to fail",
        "Row 2",
        "From fail to pass",
        "Row 0",
    ]


def test_a_page_never_rounds_a_failure_up_to_the_threshold():
    assert "Row 0 fails: 0.49" in verdicts(0.499).to_html()


@quiet
def test_a_lone_surrogate_survives_every_table_and_page(judge, scorer, tmp_path):
    text = "It rained \ud83d."
    checked = bertscore.check_support(text, text + " So.", model_type=judge)
    assert checked.sentences["text"][0] == text
    assert bertscore.differences([text], ["a"], ["b"], scorer)["old"][0] == text
    frame = bertscore.write_report(
        {text: checked, "b": checked}, path=tmp_path / "r.html", pairs="all"
    )
    assert bertscore.format_comparison(frame).encode()


def test_the_commands_compare_columns_gate_and_report(command, judge):
    rows = [
        {"old": str(n), "new": str(n + (n < 8)), "reference": n, "question": "How many?"}
        for n in range(10)
    ]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    words = "answers", "in.jsonl", "--fail-if-worse", "--report", "r.html", "--candidate"
    status, out, err = command(*words, "old", "new", "-o", "out.csv", "--json", model=("-m", judge))
    assert status == 1
    assert (
        "'new' is worse than 'old' by 0.8000 in pass rate (higher is better; one-sided p = 0.0039)"
        in err
    )
    assert [system["pass_rate"] for system in json.loads(out)["systems"]] == [1, 0.2]
    assert pd.read_csv("out.csv")["new_passed"].sum() == 2
    assert "Line 1 of in.jsonl" in Path("r.html").read_text()
    assert command(*words, "new", "old", model=("-m", judge))[0] == 0
    assert command("answers", "--candidate", "old", "in.jsonl", model=("-m", judge))[0] == 0


def test_a_check_is_a_reward_that_cannot_be_gamed_cheaply(judge):
    checker, question = bertscore.Checker(judge), "What is 6 times 7?"
    completions = ["<think>41?</think>42", "<think>42", "6 * 8", "\\boxed{41}", "", "42"]
    gold = [42] * 5 + [None]
    assert reward(checker)(completions, reference=gold, question=[question] * 6) == [
        1,
        0,
        0,
        0,
        0,
        None,
    ]


def test_a_checks_reward_takes_the_prompts_for_questions():
    prompt = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "A) 4 B) 5"}]
    rewards = reward(bertscore.Checker(), "gold")(["5", "4"], gold=["B", "B"], prompts=[prompt] * 2)
    assert rewards == [1, 0]


def test_a_scores_reward_leaves_the_reasoning_out(scorer):
    assert reward(scorer)(
        ["<think>No.</think>Rain", "<think>Rain"], reference=["Rain"] * 2
    ) == pytest.approx([1, 0])


def test_scores_by_id_are_paired_by_their_keys():
    assert bertscore.summarize({101: 0.8, 102: 0.9}).mean == pytest.approx(0.85)
    frame = bertscore.compare({"a": {1: 0.1, 2: 0.5}, "b": {2: 0.6, 1: 0.2}})
    assert frame["wins"]["b"] == 2
    with pytest.raises(InputError, match="has the key 2"):
        bertscore.compare({"a": {1: 0.1, 2: 0.5}, "b": {1: 0.2}})


def test_series_in_another_order_are_refused():
    series = pd.Series([0.1, 0.2, 0.4])
    with pytest.raises(InputError, match=r"by label.*by position"):
        bertscore.compare({"a": series, "b": series[::-1]})


@quiet
def test_correlate_takes_a_result_and_our_column_of_a_scored_table(scorer):
    table = pd.DataFrame({"candidate": CANDS, "reference": REFS, "f1": [3.0, 1, 2]})
    result = scorer.evaluate(zip(CANDS, REFS, strict=True))
    for scores in (result, bertscore.score_table(table, scorer)):
        assert bertscore.correlate(scores, result.scores.f1).pearson.value == pytest.approx(1)


def test_answers_that_were_read_as_floats_and_repeated_names_are_errors(scorer):
    with pytest.raises(InputError, match=r"plain numbers.*convert them to strings"):
        bertscore.compare({"a": [0.5, 0.25], "b": [0.5, 0.2]}, ["0.5", "0.25"], scorer)
    with pytest.raises(InputError, match="2 systems are named 'a'"):
        bertscore.compare(pd.DataFrame([[0.1, 0.2]], columns=["a", "a"]))


@pytest.mark.parametrize("count", [4, 5, 8])
def test_a_small_sample_gets_an_honest_interval_or_none(count):
    samples = np.random.default_rng(0).multivariate_normal(
        [0, 0], [[1, 0.6], [0.6, 1]], (150, count)
    )
    intervals = [bertscore.correlate(*sample.T, resamples=100).pearson for sample in samples]
    if count == 4:
        assert np.isnan([interval.low for interval in intervals]).all()
    else:
        assert np.mean([low <= 0.6 <= high for _, low, high in intervals]) >= 0.92


def test_the_plot_shows_paired_differences_and_the_caption_names_the_model(baseline):
    scorer = tiny(rescale_with_baseline=True, baseline_path=baseline)
    frame = bertscore.compare({"a": CANDS, "b": CANDS[::-1]}, REFS, scorer)
    (bar,) = bertscore.plot_comparison(frame).axes[1].collections[0].get_segments()
    assert bar[:, 0] == pytest.approx(frame.loc["b", ["delta_low", "delta_high"]].tolist())
    assert re.search(
        r"caption.*roberta, layer 2, rescaled", bertscore.format_comparison(frame, "booktabs")
    )
    assert scorer.align(CANDS[0], REFS[0]).plot().axes[0].images[0].norm.vmin == 0


@quiet
def test_a_heatmap_of_hindi_shows_whole_characters(scorer):
    labels = scorer.align("किताब", "a").plot().axes[0].get_yticklabels()
    assert [label.get_text().strip("·") for label in labels if "[" not in label.get_text()][
        -3:
    ] == [
        "कि",
        "ता",
        "ब",
    ]
