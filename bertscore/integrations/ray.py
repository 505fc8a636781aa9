"""Score a Ray dataset across actors, on one machine or a cluster."""

import math
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
import torch

from bertscore.analysis.frames import as_columns
from bertscore.corpus.scoring import document_frequencies
from bertscore.errors import InputError, require
from bertscore.metric.variants import plan
from bertscore.metric.weights import Frequencies, idf_table
from bertscore.options import inputs
from bertscore.options.cells import SCORED, Cells, Names, free_names
from bertscore.options.inputs import Row
from bertscore.options.settings import Settings
from bertscore.options.values import whole_number
from bertscore.scorer import BERTScorer, checked_scorer


def score_dataset(
    dataset: Any,
    candidate: str = "candidate",
    reference: Names = "reference",
    *,
    actors: int | None = None,
    gpus_per_actor: float = 0,
    cpus_per_actor: float | None = None,
    rows_per_batch: int = 1024,
    **options: Any,
) -> Any:
    """The dataset, lazily, plus the columns precision, recall, f1 and note.

    It joins the cluster that Ray finds, or starts a local one.

    Args:
        dataset: A Ray dataset.
        candidate: The name of the column of generated texts.
        reference: The name of the column of references, or several names.
        actors: How many models to run. By default one per machine, or as many as the GPUs allow.
        gpus_per_actor: 0 for the CPU, 1 for a GPU each, or a fraction to share one.
        cpus_per_actor: By default an even share of the cluster, less one CPU for reading.
        rows_per_batch: How many rows an actor is given at a time.
        options: Those of `BERTScorer`. `idf=True` first makes one pass over all the references.
    """
    ray = require("ray", "ray")
    require("ray.data", "ray")
    options = {"device": "cuda" if gpus_per_actor else "cpu", **options}
    plan(Settings(**options))  # a mistake should fail here, not in a restarting actor
    header = dataset.columns() or []
    Cells("The dataset", header, lambda index: []).rows(candidate, reference)
    if not ray.is_initialized():
        ray.init()
    machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    count, cpus, threads = allot(machines, actors, gpus_per_actor, cpus_per_actor)
    placing: dict[str, Any] = {"num_cpus": cpus, "num_gpus": gpus_per_actor}
    if isinstance(options.get("token"), str):  # the options are pickled, and may be logged
        placing["runtime_env"] = {"env_vars": {"HF_TOKEN": options.pop("token")}}

    def run(actor: type, **arguments: Any) -> Any:
        common = {"candidate": candidate, "reference": reference, "threads": threads}
        return dataset.map_batches(
            actor,
            fn_constructor_kwargs=common | arguments,
            compute=ray.data.ActorPoolStrategy(size=count),
            batch_format="pyarrow",
            batch_size=whole_number("rows_per_batch", rows_per_batch, 1),
            **placing,
        )

    if options.get("idf") is True and options.get("idf_sents") is None:
        options["idf"] = _whole_idf(run(CountReferences, options=options))
    return run(ScoreRows, options=options, names=free_names(header, SCORED))


class _Actor:
    def __init__(
        self, candidate: str, reference: Names, threads: int, options: dict[str, Any]
    ) -> None:
        torch.set_num_threads(threads)  # this process is the actor's own
        self._columns, self._scorer = (candidate, reference), checked_scorer(BERTScorer(**options))

    def _rows(self, batch: Any) -> list[Row]:
        cells = Cells(
            "The dataset", batch.column_names, lambda i: batch.column(i).to_pylist(), _place
        )
        return cells.rows(*self._columns)


class CountReferences(_Actor):
    def __call__(self, batch: Any) -> dict[str, Any]:
        references = inputs.all_references(self._rows(batch))
        by_id, documents = document_frequencies(self._scorer.metric, references)
        ids = np.flatnonzero(by_id)
        return {"id": np.append(ids, -1), "count": np.append(by_id[ids], documents)}


class ScoreRows(_Actor):
    def __init__(self, names: list[str], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._names = names

    def __call__(self, batch: Any) -> Any:
        arrow = require("pyarrow", "ray")
        columns = as_columns(self._scorer.evaluate(self._rows(batch), place=_place))
        types = [arrow.float64()] * 3 + [arrow.string()]
        for name, values, kind in zip(self._names, columns, types, strict=True):
            batch = batch.append_column(name, arrow.array(values, kind))
        return batch


def _place(row: int) -> str:
    return f"row {row} of a batch"


def _whole_idf(counts: Any) -> dict[int, float]:
    """Add up the batches' counts. The id -1 carries the number of references."""
    totals = np.zeros(1, dtype=np.int64)
    for batch in counts.iter_batches(batch_size=2**16):
        sums = np.bincount(batch["id"] + 1, batch["count"], len(totals)).astype(np.int64)
        totals = sums + np.pad(totals, (0, len(sums) - len(totals)))
    listed, default = idf_table(Frequencies(totals[1:], int(totals[0])))
    return defaultdict(partial(float, default), listed)


def allot(
    machines: list[dict[str, float]], actors: int | None, gpus: float, cpus: float | None
) -> tuple[int, float, int]:
    """The number of actors, and the CPUs and threads of each, given each machine's resources."""

    def fitting(machine: dict[str, float]) -> int:  # a fraction cannot span two GPUs
        count = machine.get("GPU", 0)
        return int(count / gpus) if gpus >= 1 else int(count) * int(1 / gpus + 1e-9)

    able = [machine for machine in machines if not gpus or fitting(machine)]
    if not able and actors is None:
        raise InputError(
            f"gpus_per_actor={gpus}, but the cluster has no such GPU. Leave it at 0 or, on a "
            "cluster that grows on demand, give actors."
        )
    cores = [machine.get("CPU") or 1 for machine in able or machines]
    if gpus and able:
        slots = list(map(fitting, able))
    else:  # a small head node must not set the size of the actors on large workers
        cores = [count for count in cores if 4 * count >= max(cores)]
        slots = [int(count // min(cores)) for count in cores]
    actors = whole_number("actors", sum(slots) if actors is None else actors, 1)
    if cpus is not None:
        return actors, cpus, max(1, round(cpus))
    placed = [(c, math.ceil(n * actors / sum(slots))) for c, n in zip(cores, slots, strict=True)]
    # Actors that reserved every CPU would leave none to read their input, and wait for ever.
    share = min((count - 1) / sharing for count, sharing in placed)
    reserved = math.floor(share) if share >= 1 else math.floor(100 * share) / 100
    return actors, reserved, max(1, int(min(count / sharing for count, sharing in placed)))
