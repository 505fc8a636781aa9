"""Score or check a Ray dataset across actors, on one machine or a cluster."""

import math
import os
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
import torch

import bertscore
from bertscore.checks import require_extra
from bertscore.checks.settings import CheckSettings
from bertscore.errors import InputError, require
from bertscore.metric.factory import MetricFactory
from bertscore.metric.fitting import document_frequencies
from bertscore.metric.weights import Frequencies, idf_table
from bertscore.options import inputs
from bertscore.options.settings import Settings
from bertscore.options.validation import choice, share, whole_number
from bertscore.scorer import BERTScorer, checked_scorer
from bertscore.tables.added_columns import AddedColumns
from bertscore.tables.cells import Cells, Names
from bertscore.tables.files.parquet_tables import with_columns


def score_dataset(
    dataset: Any,
    candidate: str = "candidate",
    reference: Names = "reference",
    *,
    check: str | None = None,
    questions: str | None = None,
    threshold: float = 0.5,
    overwrite: bool = False,
    actors: int | None = None,
    gpus_per_actor: float = 0,
    cpus_per_actor: float | None = None,
    rows_per_batch: int = 1024,
    **options: Any,
) -> Any:
    """The dataset, lazily, plus the columns precision, recall, f1 and note, or those of a check.

    It joins the cluster that Ray finds, or starts a local one.

    Args:
        dataset: A Ray dataset.
        candidate: The name of the column of generated texts.
        reference: The name of the column of references, or several names.
        check: "answers" or "support" adds the columns of `Verdicts.to_frame` in place of scores.
            `reference` then holds the gold answers or the sources.
        questions: The name of the column of questions, for a check or `preset="long_answer"`.
        threshold: For a check, the probability from which a row passes.
        overwrite: Replace columns of those names. Otherwise ours get the prefix `bertscore_`.
        actors: How many models to run. By default one per machine, or as many as the GPUs allow.
        gpus_per_actor: 0 for the CPU, 1 for a GPU each, or a fraction to share one.
        cpus_per_actor: The CPUs that each reserves. By default none, so that the other stages can
            run; each still uses its share of its machine.
        rows_per_batch: How many rows an actor is given at a time.
        options: Those of `BERTScorer` or `Checker`. `idf=True` first makes a pass for its weights.
    """
    ray = require("ray", "ray")
    require("ray.data", "ray")
    options = {"device": "cuda" if gpus_per_actor else "cpu", **options}
    for name in ("model_type", "baseline_path", "cache_dir", "store"):  # actors start elsewhere
        if options.get(name) and (name != "model_type" or os.path.isdir(options[name])):
            options[name] = os.path.abspath(os.path.expanduser(options[name]))
    # A mistake should fail here, and not in an actor that restarts.
    if check is None:
        if MetricFactory(Settings(**options)).settings.rescales_by_references:
            raise InputError(
                "With rescale_with_baseline='references', each batch would get a baseline of its "
                "own. Save one with `build_baseline`, and pass it as baseline_path."
            )
    else:
        choice("check", check, ("answers", "support"))
        share("threshold", threshold)
        require_extra()
        CheckSettings.of(options)
    header = dataset.columns() or []
    cells = Cells("The dataset", header, lambda index: [])
    references = [reference] if isinstance(reference, str) else reference
    for column in filter(None, [candidate, *references, questions]):
        if not cells.has(column.partition(".")[0]):
            cells.column(column)  # raises, and names the columns that there are
    if not ray.is_initialized():
        ray.init()
    machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    count, cpus, threads = allot(machines, actors, gpus_per_actor, cpus_per_actor)
    placing: dict[str, Any] = {"num_cpus": cpus, "num_gpus": gpus_per_actor}
    if isinstance(options.get("token"), str):  # the options are pickled, and may be logged
        placing["runtime_env"] = {"env_vars": {"HF_TOKEN": options.pop("token")}}

    def run(actor: type, **arguments: Any) -> Any:
        return dataset.map_batches(
            actor,
            fn_constructor_kwargs={
                "columns": (candidate, reference, questions),
                "threads": threads,
                **arguments,
            },
            compute=ray.data.ActorPoolStrategy(size=count),
            batch_format="pyarrow",
            batch_size=whole_number("rows_per_batch", rows_per_batch, 1),
            **placing,
        )

    if options.get("idf") is True and options.get("idf_sents") is None:
        options["idf"] = _whole_idf(run(CountReferences, options=options))
    added = AddedColumns(
        header, check or "scores", overwrite, inputs=[candidate, reference, questions]
    )
    return run(AddResults, options=options, added=added, check=check, threshold=threshold)


class _Actor:
    def __init__(self, columns: tuple[str, Names, str | None], threads: int) -> None:
        torch.set_num_threads(threads)  # this process is the actor's own
        self._candidate, self._reference, self._questions = columns

    def _cells(self, batch: Any) -> Cells:
        return Cells(
            name="The dataset",
            header=batch.column_names,
            values_at=lambda i: batch.column(i).to_pylist(),
            place=_place,
        )


class CountReferences(_Actor):
    def __init__(self, options: dict[str, Any], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._metric = BERTScorer(**options).metric

    def __call__(self, batch: Any) -> dict[str, Any]:
        references = inputs.all_references(
            self._cells(batch).rows(self._candidate, self._reference)
        )
        by_id, documents = document_frequencies(self._metric, references)
        ids = np.flatnonzero(by_id)
        return {"id": np.append(ids, -1), "count": np.append(by_id[ids], documents)}


class AddResults(_Actor):
    def __init__(
        self,
        options: dict[str, Any],
        added: AddedColumns,
        check: str | None,
        threshold: float,
        **arguments: Any,
    ) -> None:
        super().__init__(**arguments)
        self._added, self._check = added, check
        if check:
            self._evaluate: Any = partial(
                getattr(bertscore.Checker(**options), check), threshold=threshold
            )
        else:
            self._evaluate = checked_scorer(BERTScorer(**options)).evaluate

    def __call__(self, batch: Any) -> Any:
        cells = self._cells(batch)
        how = {"questions": self._questions and cells.questions(self._questions), "place": _place}
        if self._check:
            role = "gold" if self._check == "answers" else "source"
            groups = cells.groups(self._reference, kind=role)
            result = self._evaluate(cells.texts(self._candidate), groups, **how)
        else:
            result = self._evaluate(cells.rows(self._candidate, self._reference), **how)
        return with_columns(batch, self._added.filled(result.columns()), self._added.types)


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
    # What an actor reserves may be what an earlier stage needs, and then both wait for ever.
    return actors, 0, max(1, int(min(count / sharing for count, sharing in placed)))
