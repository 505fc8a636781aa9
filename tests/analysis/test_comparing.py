"""Comparing systems: inputs, pairs, cautions, gates, reports and tables for a paper."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import CANDS, REFS, quiet, tiny
from scipy import stats

import bertscore
from bertscore import BERTScoreWarning, InputError

OLD = [f"{text} {number}" for number in range(4) for text in REFS]
NEW = [f"{text} {number}" for number in range(4) for text in CANDS]
WIDE = pd.DataFrame({"id": [f"q{i}" for i in range(12)], "old": OLD, "new": NEW, "gold": OLD})
NEWS = ["On Monday, Anna Berg met the mayor of Oslo, who thanked her."] * 8
NOISE = np.random.default_rng(0).normal(size=(3, 60)) / 10
NUMBERS = {"a_b": NOISE[0], "b": NOISE[0] - 0.1 + NOISE[1] / 9, "c": NOISE[2]}


def long_table():
    frame = WIDE.melt(["id", "gold"], var_name="system", value_name="candidate")
    return pd.concat([frame[:12], frame[:11:-1]]).rename(columns={"gold": "reference"})


def test_every_layout_of_files_gives_the_same_table(command, scorer):
    WIDE.to_csv("wide.csv", sep=";")
    WIDE[["id", "gold"]][::-1].to_csv("gold.tsv", sep="\t", index=False)
    long_table().to_json("long.jsonl", orient="records", lines=True)
    for name, part in long_table().groupby("system"):
        part.to_json(f"{name}.jsonl", orient="records", lines=True)
    expected = bertscore.compare({"old": OLD, "new": NEW}, OLD, scorer).loc["new"]
    for words in [
        "wide.csv --candidate old new --reference gold",
        "wide.csv --candidate old new -r wide.csv --reference gold",
        "long.jsonl --system system --id id",
        "old.jsonl new.jsonl --id id",
        "old.jsonl new.jsonl --id id -r gold.tsv --reference gold",
    ]:
        status, out, err = command("compare", *words.split(), "--json")
        assert (status, err) == (0, ""), words
        found = json.loads(out)["systems"][1]
        assert found.pop("system").startswith("new")
        assert found == pytest.approx(expected.to_dict(), abs=1e-6)


@pytest.mark.parametrize(
    ("edit", "flags", "message"),
    [
        (lambda t: t[:-2], "--id id", "'new' lacks 2 of the ids .* 'q0', 'q1'"),
        (lambda t: t[1:], "--id id", "'old' lacks 1 of the ids .* 'q0'"),
        (lambda t: pd.concat([t, t[:1]]), "--id id", "id 'q0' twice, in line 2 .* and line 26"),
        (lambda t: t.replace("q3", ""), "--id id", "'id' is empty in line 5"),
        (lambda t: t, "", "id in line 2 .* but in line 14.*--id id"),
        (lambda t: t[1:], "", "old has 11 rows but new has 12"),
    ],
)
def test_rows_that_do_not_pair_up_are_named(command, edit, flags, message):
    edit(long_table()).to_csv("t.csv", index=False)
    status, _, err = command("compare", "t.csv", "--system", "system", *flags.split())
    assert status == 2
    assert re.search(message, err)


def test_scores_computed_earlier_give_the_same_table(scorer):
    live = bertscore.compare({"old": OLD, "new": NEW}, OLD, scorer, measure="recall")
    old, new = scorer.score(OLD, OLD), bertscore.score_table(WIDE, scorer, "new", "gold")
    again = bertscore.compare({"old": old, "new": new}, measure="recall")
    pd.testing.assert_frame_equal(again, live, atol=1e-6)
    assert live.loc["new", "delta"] == pytest.approx(new["recall"].mean() - 1, abs=1e-6)
    plain = bertscore.compare({"old": old.recall.tolist(), "new": new["recall"]})
    assert plain.loc["new", "delta_low"] == pytest.approx(live.loc["new", "delta_low"], abs=1e-6)
    assert bertscore.format_comparison(plain).split()[:2] == ["System", "Score"]


def test_scores_that_cannot_be_compared_are_refused(scorer):
    with pytest.raises(InputError, match="2 in system 'a', 1 in system 'b'"):
        bertscore.compare({"a": [0.1, 0.2], "b": [0.3]})
    with pytest.raises(InputError, match="System 'b' has no finite score in row 1"):
        bertscore.compare({"a": [0.1, 0.2], "b": [0.3, None]})
    with pytest.raises(InputError, match=r"System 'b' is plain numbers.*texts.*scores"):
        bertscore.compare({"a": ["2007"], "b": [2007]}, ["2007"], scorer)
    pairs = list(zip(CANDS, REFS, strict=True))
    with pytest.raises(InputError, match=r"different settings.*layer"):
        bertscore.compare({"a": scorer.evaluate(pairs), "b": tiny(num_layers=1).evaluate(pairs)})


def test_all_pairs_are_tested_and_agree_with_the_t_test():
    frame = bertscore.compare(NUMBERS, pairs="all")
    assert list(zip(frame.index, frame["against"], strict=True))[1:] == [
        ("b", "a_b"), ("c", "a_b"), ("c", "b")
    ]  # fmt: skip
    row, test = frame.iloc[2], stats.ttest_rel(NUMBERS["c"], NUMBERS["a_b"])
    assert row["p_value"] == pytest.approx(test.pvalue, abs=0.02)  # the largest, so not raised
    assert (row["delta_low"], row["delta_high"]) == pytest.approx(
        test.confidence_interval(), abs=4e-3
    )
    assert len(bertscore.plot_comparison(frame).axes[0].get_yticks()) == 3


def test_differences_puts_the_largest_loss_first(scorer):
    frame = bertscore.differences(OLD, [*NEW[:11], OLD[11]], OLD, scorer)
    assert list(frame) == "row old new reference old_score new_score delta".split()
    losses = scorer.score(NEW[:11], OLD[:11]).f1 - 1
    assert frame["row"].tolist() == [*losses.argsort().tolist(), 11]
    assert frame["delta"].tolist() == pytest.approx([*sorted(losses.tolist()), 0], abs=1e-6)
    assert frame["new"][0] == NEW[frame["row"][0]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (str.lower, r"casing.* \d+% .* 'a', but 0% in 'b'.*lowercase=True"),
        (lambda text: text.capitalize(), "casing"),
        (lambda text: re.sub("([,.])", r" \1", text), "spaces around punctuation.*100%.* 'b'"),
        (lambda text: f"{text} " * 3, "length: 'b' writes 3.0 times.*recall too.$"),
    ],
)
def test_a_difference_in_form_is_warned_of(scorer, change, message):
    with pytest.warns(BERTScoreWarning) as caught:
        frame = bertscore.compare({"a": NEWS, "b": list(map(change, NEWS))}, NEWS, scorer)
    assert re.search(message, str(caught[-1].message))
    assert frame.attrs["cautions"][-1] == str(caught[-1].message)


def test_form_that_the_scorer_cannot_see_is_not_warned_of():
    systems = {"a": NEWS, "b": [text.lower() for text in NEWS]}
    assert bertscore.compare(systems, NEWS, tiny(lowercase=True)).attrs["cautions"] == []


def test_the_gates_exit_with_1_and_say_why_in_one_line(command):
    WIDE.to_csv("t.csv")
    wide = "compare t.csv --candidate old new --reference gold".split()
    status, out, err = command(*wide, "--fail-if-worse")
    assert (status, out[:6]) == (1, "System")
    assert re.fullmatch(
        r"bertscore: failed: 'new' is worse than 'old' by .*p = 0.0002\).*\.\n", err
    )
    assert command(*wide, "--fail-if-worse", "--baseline", "new", "--fail-under", 0.99)[0] == 0
    one = "--candidate new --reference gold --measure recall".split()
    for words in (wide, ["table", "t.csv", *one], ["-c", "t.csv", "-r", "t.csv", *one]):
        assert command(*words, "--fail-under", 0.1)[0] == 0
        status, _, err = command(*words, "--fail-under", 0.99)
        assert (status, err.count("\n"), "under --fail-under 0.99" in err) == (1, 1, True)
        assert command(*words, "--fail-under", "nan")[0] == 2
    WIDE[:4].to_csv("t.csv")
    assert "no drop can be significant" in command(*wide, "--fail-if-worse")[2]


def test_worst_follows_the_measure(command, scorer):
    WIDE.to_csv("t.csv")
    words = "table t.csv --candidate new --reference gold --worst 12 --json --measure recall"
    found = [row["recall"] for row in json.loads(command(*words.split())[1])["worst"]]
    assert found == pytest.approx(sorted(scorer.score(NEW, OLD).recall.tolist()), abs=1e-6)


@quiet
def test_the_report_has_the_losses_and_the_cautions_and_keeps_text_as_text(scorer, tmp_path):
    name, texts = "<script>x</script>", ["<img src=x onerror=y>", "", *NEW[2:]]
    frame = bertscore.write_report({"old": OLD, name: texts}, OLD, scorer, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert (page.count('class="segment"'), page.count('class="text candidate"')) == (5, 10)
    assert (page.count("<img"), page.count("<script"), page.count("http")) == (1, 0, 1)
    assert f"{frame['f1'][name]:.4f}" in page
    assert "Row 1: -1.0000" in page
    assert "a blank text" in page


def test_the_table_for_a_paper():
    frame = bertscore.compare(NUMBERS)
    text = bertscore.format_comparison(
        frame, "booktabs", columns=["f1", "delta", "p_value"], digits=2
    )
    assert re.search(r"toprule.*midrule.*bottomrule.*caption.*randomization test", text, re.S)
    assert text.count(r"\mathbf") == 1
    assert rf"\mathbf{{{frame['f1'].max():.2f}}}" in text
    assert re.search(r"\n b +& +\$-0\.\d\d\$ & +\$-0\.\d\d\^\{\*\*\*.*\$< 0.01\$", text)
    assert "< 0.0002" in bertscore.format_comparison(frame)
    bare = bertscore.format_comparison(frame, "latex").splitlines()
    assert (bare[1][:15], bare[2], bare[-1]) == (r"\begin{tabular}", r"\hline", r"\end{tabular}")


@pytest.mark.parametrize("style", ["text", "markdown", "latex", "booktabs", "csv", "json"])
def test_an_edited_table_formats_too(style):
    frame = bertscore.compare(NUMBERS).rename(index={"a_b": "Ours"}).sort_values("f1")
    frame = frame.drop(columns=["f1_low", "wins"]).assign(size=["7B", "13B", "70B"])
    for edited in (frame, frame.reset_index(), pd.DataFrame(frame.to_dict())):
        text = bertscore.format_comparison(edited, style)
        assert ("Ours" in text, "13B" in text, "nan" in text.lower()) == (True, True, False)


def test_plots_have_no_type_3_font_and_clip_nothing(scorer, tmp_path):
    frame = bertscore.compare({"n" * 60: OLD, "new": NEW}, OLD, scorer)
    pictures = [bertscore.plot_comparison(frame), scorer.align("a", ["b", "a"]).plot()]
    for figure in pictures:
        figure.savefig(tmp_path / "p.pdf")
        assert b"/Type3" not in Path(tmp_path / "p.pdf").read_bytes()
        figure.canvas.draw()
        for axes in figure.axes:
            assert all(figure.bbox.padded(1).contains(*xy) for xy in axes.get_tightbbox().corners())


def test_a_heatmap_takes_its_range_and_its_level(scorer):
    axes = scorer.plot_example(CANDS[1], REFS[1], vmin=-1, vmax=1, level="word").axes[0]
    assert axes.images[0].get_clim() == (-1, 1)
    assert "consumers" in [label.get_text() for label in axes.get_yticklabels()]
    alignment = scorer.align("a", "b")
    alignment.similarity[:] = -0.001
    assert {text.get_text() for text in alignment.plot().axes[0].texts} == {"0.00"}
    with pytest.raises(InputError, match="must be below"):
        alignment.plot(vmin=1, vmax=0)
