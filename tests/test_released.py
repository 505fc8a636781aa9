"""What release 1.0.0 offered and gave, as recorded from it, still holds."""

import json

import pytest
import surface
from samples import DATA, assert_same, quiet

import bertscore

SURFACE = json.loads((DATA / "surface-1.0.0.json").read_text())
ROBUST = json.loads((DATA / "robust-scores.json").read_text("utf-8"))
WIDER = {("None", "?"), ("None", "+"), ("+", "*")}  # counts of values that accept all the old ones


@pytest.mark.parametrize(
    "modules", [("training", "ray"), pytest.param(("torchmetrics",), marks=pytest.mark.extras)]
)
def test_every_name_keeps_its_arguments_their_positions_and_their_defaults(modules):
    now = surface.current(modules)["names"]
    for name, then in SURFACE["names"].items():
        if name.startswith("integrations.") and name.split(".")[1] not in modules:
            continue
        assert name in now
        for kind in ("keywords", "bases"):
            assert set(then.get(kind, "").split()) <= set(now[name].get(kind, "").split()), name
        old, new = (side.get("positional", "").split() for side in (then, now[name]))
        # A required argument may have become optional, and optional ones may have been added.
        kept = [b if "=" in a else b.partition("=")[0] for a, b in zip(old, new, strict=False)]
        assert kept == old, name
        assert all("=" in added for added in new[len(old) :]), name


@pytest.mark.parametrize("command", SURFACE["commands"])
def test_every_command_keeps_its_flags_and_their_choices(command):
    now = surface.flags(command)
    for flag, then in SURFACE["commands"][command].items():
        (old_count, *old_choices), (count, *choices) = then.split(), now[flag].split()
        assert old_count == count or (old_count, count) in WIDER, flag
        assert not choices or (old_choices and set(old_choices) <= set(choices)), flag


@quiet
@pytest.mark.large
@pytest.mark.parametrize("case", ROBUST["cases"], ids=lambda case: str(case["options"]))
def test_the_robust_preset_keeps_its_scores(case):
    cands, refs = zip(*(ROBUST["rows"][row] for row in case["rows"]), strict=True)
    found = bertscore.score(cands, refs, preset="robust", **case["options"])
    assert_same(found, case["scores"], 1e-5)  # the rounding of float32 differs between CPUs


@pytest.mark.large
def test_the_multilingual_preset_keeps_its_scores():
    """As 1.1.0 gave them. test_robust.py checks the formula against the stock model."""
    cands = ["Das Gremium stimmte dem Etat zu.", "列车按时抵达。", "El tren no llegó a tiempo."]
    refs = [
        ["Der Ausschuss hat den Haushalt genehmigt."],
        ["火车准时到达了。"],
        ["El tren llegó puntual.", "El tren llegó con mucho retraso a la estación."],
    ]
    expected = [
        [0.766264, 0.8940724, 0.5761732],
        [0.7433459, 0.8389741, 0.3858992],
        [0.754631, 0.8656473, 0.4622205],
    ]
    assert_same(bertscore.score(cands, refs, preset="robust", lang="de"), expected, 1e-5)
