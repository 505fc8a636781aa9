"""Alignments, and the pictures and pages made from them."""

import html
import io
import re
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot
from PIL import Image
from samples import CANDS, LONG, REFS, TINY, assert_same, quiet, tiny

import bertscore
from bertscore import BERTScoreWarning
from bertscore.explain import fonts


def labels(figure):
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


@quiet
@pytest.mark.parametrize("family", ["roberta", "t5", "xlnet", "xlm"])
@pytest.mark.parametrize(
    "options", [{}, {"idf": True, "idf_sents": REFS}, {"long_text": "window"}, {"rescaled": True}]
)
def test_the_tokens_and_words_add_up_to_the_score(family, options, baseline):
    if "rescaled" in options:
        options = {"rescale_with_baseline": True, "baseline_path": baseline}
    scorer = tiny(family, **options)
    found = scorer.align(LONG, REFS[1])
    assert_same([[found.precision], [found.recall], [found.f1]], scorer.score(LONG, REFS[1]))
    assert found.similarity.shape == (len(found.candidate_tokens), len(found.reference_tokens))
    for level in ("token", "word"):
        frame = found.to_frame(level)
        sums = (frame["weight"] * frame["similarity"]).groupby(frame["side"]).sum()
        assert sums.tolist() == pytest.approx([found.precision, found.recall], abs=1e-5)


@pytest.mark.parametrize("family", ["roberta", "bert", "deberta-v3", "xlm", "albert", "byt5"])
def test_words_are_the_users_own(family):
    text = "  Nobody asked,\twhy RAIN didn't fall "
    words = [word for word in tiny(family).align(text, "a").candidate_words if word.text.strip()]
    assert [w.text for w in words if w.span] == [
        "Nobody",
        "asked",
        ",",
        "why",
        "RAIN",
        "didn't",
        "fall",
    ]
    assert words[-1].text == "[end]"


@pytest.mark.parametrize("rule", ["max", "best", "mean"])
def test_the_best_of_several_references_is_shown_and_named(rule):
    scorer, refs = tiny(multi_ref=rule), [REFS[0], CANDS[1] + ".", REFS[2]]
    found = scorer.align(CANDS[1], refs)
    assert (found.reference_index, found.reference) == (1, refs[1])
    assert found.f1 == pytest.approx(scorer.score(CANDS[1], refs).f1.item())
    assert "reference 2 of 3" in found.to_html()


def test_a_match_to_a_start_or_end_token_is_shown_as_such(scorer):
    found = scorer.align(CANDS[2], "a")
    matched = {t.match_text for t in found.candidate_tokens if not t.special} - {"a"}
    assert matched
    assert matched <= {"[start]", "[end]"}
    assert matched <= {label.get_text() for label in found.plot().axes[0].get_xticklabels()}


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_plots_save_and_leave_matplotlib_alone(tmp_path, name, start):
    before = dict(matplotlib.rcParams)
    figure = bertscore.plot_example(
        "cost $$ or $x_$", "a $", TINY / "roberta", 2, fname=tmp_path / name
    )
    assert (tmp_path / name).read_bytes().startswith(start)
    assert "$" in "".join(labels(figure))
    assert dict(matplotlib.rcParams) == before
    assert pyplot.get_fignums() == [figure.number]  # The next plot replaces it.


def test_a_plot_goes_on_the_users_axes_with_scores_marks_and_values(scorer):
    figure, (_, right) = pyplot.subplots(1, 2, figsize=(16, 6))
    found = scorer.align(CANDS[0], REFS[0])
    assert scorer.plot_example(CANDS[0], REFS[0], ax=right) is figure
    pyplot.close(figure)
    assert f"F1 {found.f1:.3f}" in right.get_title()
    shown = right.images[0].get_array()
    assert len(right.texts) == shown.size
    marked = {tuple(path.vertices[0][::-1] + 0.5) for path in right.collections[0].get_paths()}
    own = [row for row, label in enumerate(right.get_yticklabels()) if label.get_text()[0] != "["]
    assert {(row, shown[row].argmax()) for row in own} <= marked
    assert right.images[0].get_clim()[0] >= shown.min()


def test_a_long_pair_gives_a_bounded_picture_without_values(tmp_path):
    figure = tiny(long_text="window").align(LONG, LONG[::-1]).plot(tmp_path / "long.png")
    with Image.open(tmp_path / "long.png") as picture:
        assert max(picture.size) < 2000
    assert not figure.axes[0].texts


def test_labels_are_characters_not_bytes(scorer):
    assert set("".join(labels(scorer.align("дом", "a").plot()))) >= set("дом")


def test_a_missing_font_is_named(scorer, monkeypatch):
    only = {"DejaVu Sans": matplotlib.font_manager.findfont("DejaVu Sans")}
    monkeypatch.setattr(fonts, "_installed", lambda: only)
    with pytest.warns(BERTScoreWarning, match="Noto Sans CJK"):
        scorer.align("天气", "a").plot()


@quiet
def test_a_blank_text_can_be_shown(scorer, tmp_path):
    found = scorer.align("", "rain")
    found.plot(tmp_path / "blank.png")
    assert {token.match for token in found.reference_tokens} == {None}
    assert "no match" in found.to_html()


@quiet
def test_the_page_shows_every_character_as_text():
    text = '<script>alert("x")</script> & 🙂 ' + LONG
    page = tiny(long_text="truncate").align(text, "<img src=x>").to_html()
    assert not re.search("<script|<img|https?:", page)
    body = re.search('<div class="text candidate" dir="auto">(.*?)</div>', page)[1]
    assert html.unescape(re.sub("<[^>]*>", "", body)) == text
    assert 'class="unscored"' in body


def test_an_alignment_too_large_to_hold_is_refused():
    with pytest.raises(ValueError, match="25,000,000 cells"):
        tiny(long_text="window").align("a " * 6000, "b " * 6000)


def test_show_writes_a_page_a_picture_or_the_terminal(command, monkeypatch):
    pair = "show", "-c", "Rain \x1b[2J fell", "-r", "cars"
    for name, start in [("a.html", b"<!doctype"), ("a.png", b"\x89PNG")]:
        assert command(*pair, "-f", name)[0] == 0
        assert Path(name).read_bytes().startswith(start)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[38;5" in command(*pair)[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in command(*pair)[1]


def test_pyplot_saves_the_last_heatmap_and_a_loop_leaks_none(scorer):
    saved = io.BytesIO()
    for _ in range(3):
        scorer.plot_example("It rained", "Rain fell", fname=saved)
    assert saved.getvalue().startswith(b"\x89PNG")
    assert len(pyplot.get_fignums()) == 1
    assert pyplot.gcf().axes[0].images


def test_the_worst_rows_come_first_with_their_numbers(scorer):
    f1 = scorer.score(CANDS, REFS).f1
    worst = scorer.worst(CANDS, REFS, n=2)
    assert [alignment.row for alignment in worst] == f1.argsort()[:2].tolist()
    assert [alignment.f1 for alignment in worst] == pytest.approx(f1.sort().values[:2], abs=1e-5)
    assert "background" in worst._repr_html_()
