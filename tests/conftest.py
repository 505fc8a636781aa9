import gc
import os
import shutil
import warnings

import pytest
import torch
from hypothesis import HealthCheck, settings
from samples import TINY

from bertscore import BERTScorer
from bertscore.cli.main import main
from bertscore.model.encoder import Encoder

os.environ["MPLBACKEND"] = "agg"
settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
if "PYTEST_XDIST_WORKER" in os.environ:  # Each worker, and what it starts, keeps to one core.
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)


def pytest_xdist_auto_num_workers(config):
    """Two workers for the quick tests. The others need the memory, the cores or the GPU alone."""
    return 2 if config.option.markexpr == "not extras and not large" else 0


def pytest_collection_finish():
    """`clear_cache` collects garbage, and need not go through all that is imported each time."""
    gc.freeze()


@pytest.fixture(scope="session")
def scorer():
    """A tiny RoBERTa, which tests must leave as it is."""
    return BERTScorer(TINY / "roberta", 2)


@pytest.fixture
def folder(tmp_path):
    """A copy of the tiny BERT, free to change."""
    return shutil.copytree(TINY / "bert", tmp_path / "model")


@pytest.fixture
def baseline(tmp_path):
    path = tmp_path / "baseline.csv"
    path.write_text("LAYER,P,R,F\n0,0.1,0.1,0.1\n1,0.2,0.2,0.2\n2,0.5,0.6,0.75\n3,0.4,0.4,0.4\n")
    return path


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `bertscore` in an empty folder with the tiny RoBERTa: (status, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run(*words, model=("-m", TINY / "roberta", "-l", 2)):
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            status = main([str(word) for word in (*words, *model)])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def encoded(monkeypatch):
    """Every sequence of ids that goes through a model from here on."""
    seen, real = [], Encoder._as_batch

    def spy(self, sequences, *arguments):
        seen.extend(tuple(ids) for ids in sequences)
        return real(self, sequences, *arguments)

    monkeypatch.setattr(Encoder, "_as_batch", spy)
    return seen
