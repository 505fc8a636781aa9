#!/usr/bin/env python3
"""Run a program in this project's own environment, which is set up on first use.

    python3 run.py bertscore --help
    python3 run.py pytest
    python3 run.py --with parquet,xlsx bertscore table --help

The environment is `.venv`, or the folder in BERTSCORE_VENV. The system's Python is not touched.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = Path(os.environ.get("BERTSCORE_VENV", ROOT / ".venv")).resolve()
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")
EXTRA_FOR = {"pytest": "test", "mkdocs": "docs"}
EXTRA_FOR |= dict.fromkeys(["ruff", "mypy", "lint-imports"], "lint")
TESTED_CPU_TORCH = "torch==2.13.0+cpu"
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def install(*arguments: str, may_fail: bool = False) -> bool:
    command = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode and not may_fail:
        sys.exit(f"{done.stdout}\nCould not install {' '.join(arguments)}.")
    return not done.returncode


def install_cpu_torch() -> None:
    """On Linux the usual torch brings gigabytes of CUDA, which only a GPU can use."""
    if sys.platform != "linux" or shutil.which("nvidia-smi"):
        return
    if not (
        install(TESTED_CPU_TORCH, may_fail=True)  # from a mirror that pip knows already
        or install("torch", "--index-url", CPU_TORCH_INDEX, "--retries", "1", may_fail=True)
    ):
        print("Found no CPU build of torch; installing the usual one.", file=sys.stderr)


def set_up(extras: str) -> None:
    project = (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    stamp = HOME / f"ready-{extras}-{hashlib.sha256(project).hexdigest()[:12]}"
    if stamp.exists():
        return
    print(f"Setting up {HOME}. This takes a few minutes, once.", file=sys.stderr)
    if not any(HOME.glob("ready-*")):
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
        install_cpu_torch()
    install("--editable", f"{ROOT}[checks,metrics,{extras}]".replace(",]", "]"))
    stamp.touch()


def main(words: list[str]) -> int:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("bertscore needs Python 3.10 or later.")
    extras, words = (words[1], words[2:]) if words[:1] == ["--with"] and words[1:] else ("", words)
    if not words or words[0].startswith("-"):
        sys.exit(__doc__)
    set_up(extras or EXTRA_FOR.get(words[0], ""))
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    if not (program := shutil.which(words[0])):
        sys.exit(f"There is no program {words[0]!r} in {PROGRAMS}.")
    if os.name != "nt":
        os.execv(program, [program, *words[1:]])
    return subprocess.call([program, *words[1:]])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
