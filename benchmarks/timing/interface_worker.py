"""One side of `interfaces.py`, in a process of its own: a JSON job in, each case's seconds out.

A case takes candidates and references. It is left out where the package lacks its feature.
"""

import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Texts = list[str]
Case = Callable[[Texts, Texts], object]


def in_fives(texts: Texts) -> list[Texts]:
    return [texts[start : start + 5] for start in range(0, len(texts), 5)]


def shared_cases(package: Any, options: dict[str, Any], folder: Path) -> dict[str, Case]:
    import matplotlib.pyplot as plt

    scorer = package.BERTScorer(**options)
    is_peer = package.__name__ == "bert_score"

    def command(cands: Texts, refs: Texts) -> None:
        for name, texts in (("c.txt", cands), ("r.txt", refs)):
            (folder / name).write_text("\n".join(texts), "utf-8")
        program = "bert_score_cli.score" if is_peer else "bertscore"
        files = ["-c", str(folder / "c.txt"), "-r", str(folder / "r.txt")]
        flags = [f"--{name.removesuffix('_type')}={value}" for name, value in options.items()]
        root = Path(package.__file__).parents[1]
        words = [sys.executable, "-m", program, *files, *flags]
        subprocess.run(words, check=True, capture_output=True, cwd=root)

    def heatmap(cands: Texts, refs: Texts) -> None:
        count = 1 + len(cands) // 100  # sentences on each side
        scorer.plot_example(" ".join(cands[:count]), " ".join(refs[:count]), str(folder / "p.png"))
        plt.close("all")

    def matrix(cands: Texts, refs: Texts) -> object:
        down, across = cands[: len(cands) // 4], refs[: len(refs) // 4]
        if is_peer:
            return scorer.score([text for text in down for _ in across], across * len(down))
        return scorer.matrix(down, across)

    return {
        "`score`": lambda cands, refs: package.score(cands, refs, **options),
        "`score` with IDF": lambda cands, refs: package.score(cands, refs, idf=True, **options),
        "A scorer": scorer.score,
        "A scorer, one pair a call": lambda cands, refs: [
            scorer.score([cand], [ref]) for cand, ref in zip(cands, refs, strict=True)
        ],
        "A scorer, five references": lambda cands, refs: scorer.score(cands[::5], in_fives(refs)),
        "A scorer, all pairs": matrix,
        "A heatmap": heatmap,
        "The command": command,
    }


def own_cases(package: Any, options: dict[str, Any]) -> dict[str, Case]:
    from bertscore.integrations.torchmetrics import BERTScore
    from bertscore.integrations.training import reward

    package.use_as_bert_score()
    stand_in = importlib.import_module("bert_score")
    scorer, metric = package.BERTScorer(**options), BERTScore(**options)
    rewarded = reward(scorer)

    def torchmetrics(cands: Texts, refs: Texts) -> object:
        metric.reset()
        for start in range(0, len(cands), 32):
            metric.update(cands[start : start + 32], refs[start : start + 32])
        return metric.compute()

    def compare(cands: Texts, refs: Texts) -> object:
        half = len(cands) // 2
        return package.compare({"a": cands[:half], "b": cands[half:]}, refs[:half], scorer)

    return {
        "The stand-in": lambda cands, refs: stand_in.score(cands, refs, **options),
        "torchmetrics, 32 pairs a step": torchmetrics,
        "`reward`": lambda cands, refs: rewarded(cands, reference=refs),
        "`select`, in pools of five": lambda cands, refs: package.select(
            in_fives([*cands, *refs]), scorer
        ),
        "`compare`, two systems": compare,
    }


def main() -> None:
    job, output = json.load(sys.stdin), sys.stdout
    sys.stdout = sys.stderr
    sys.path[:0] = filter(None, [job.get("path")])  # to run another release
    package = importlib.import_module(job["package"])
    seconds: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        cases = shared_cases(package, job["options"], Path(folder))
        if job["package"] == "bertscore":
            cases |= own_cases(package, job["options"])
        for (name, case), (warm_up, *inputs) in zip(cases.items(), job["inputs"], strict=False):
            case(*warm_up)
            for texts in inputs:
                start = time.perf_counter()
                case(*texts)
                seconds.setdefault(name, []).append(time.perf_counter() - start)
    json.dump(seconds, output)


if __name__ == "__main__":
    main()
