"""Run each example as a user would."""

import subprocess
import sys

import nbclient
import nbformat
import pandas as pd
import pytest
from samples import CANDS, REFS, ROOT, assert_same

import bertscore

pytestmark = pytest.mark.large
EXAMPLES = ROOT / "examples"


def run(name, *arguments):
    done = subprocess.run(
        [sys.executable, EXAMPLES / name, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_only_bertscore_prefers_the_paraphrase():
    paraphrase, other = (list(map(float, row.split()[-4:])) for row in run("why_bertscore.py")[2:])
    assert [a > b for a, b in zip(paraphrase, other, strict=True)] == [False, False, False, True]


@pytest.mark.parametrize("afresh", [False, True], ids=["as shipped", "run again"])
def test_the_notebook_shows_each_picture_once(afresh):
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", 4)
    if afresh:
        nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(EXAMPLES)}}).execute()
    shown = [
        [o.get("data", {}) for o in c.outputs] for c in notebook.cells if c.cell_type == "code"
    ]
    assert all(shown)
    pictures = [sum("image/png" in data for data in cell) for cell in shown]
    assert pictures == [0, 0, 0, 1, 0, 1, 1]
    assert any("data-match" in data.get("text/html", "") for data in shown[4])


@pytest.mark.extras
def test_ray_reads_and_writes_parquet(tmp_path):
    pd.DataFrame({"candidate": CANDS, "reference": REFS}).to_parquet(tmp_path / "in.parquet")
    run("ray_parquet.py", tmp_path / "in.parquet", tmp_path / "out")
    found = pd.read_parquet(tmp_path / "out").set_index("candidate").loc[CANDS, "f1"]
    assert_same([found.tolist()], [bertscore.score(CANDS, REFS, "distilroberta-base", idf=True).f1])
