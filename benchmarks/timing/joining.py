"""The time to join shuffled files by id, and to refuse those past a limit with 1 GB of memory."""

import gzip
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bertscore
from benchmarks.timing import duel

print(duel.machine())
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    for count in (100_000, 1_000_000):
        for seed, file in enumerate(("a.csv", "b.csv")):
            rows = (f"{n},text {n}\n" for n in random.Random(seed).sample(range(count), count))
            (folder / file).write_text("id,text\n" + "".join(rows))
        start = time.perf_counter()
        matches = sum(
            row[0] == row[1][0]
            for row in bertscore.read_rows(folder / "a.csv", folder / "b.csv", id="id")
        )
        print(f"{matches:,} of {count:,} rows joined in {time.perf_counter() - start:.1f} s")

    for unit, flags in [(b"a,b\n", []), (b"aaaa", []), (b"aaaa", ["--encoding", "cp1252"])]:
        # A gzip file may be many, one after another. These unpack to 3 GB.
        (path := folder / "endless.csv.gz").write_bytes(gzip.compress(unit * 25_000_000) * 30)
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "bertscore", "table", path, "--lang", "en", *flags],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
        )
        print(
            f"Status {done.returncode} in "
            f"{time.perf_counter() - start:.1f} s: {done.stderr.strip()}"
        )
