"""The metric stands alone. `.ci/run` also runs this script in a real install without extras."""

import subprocess
import sys

from samples import ROOT

HIDE_THE_EXTRAS = """
import runpy, sys
for name in "sentencex text_to_num pint latex2sympy2_extended sacrebleu rouge_score".split():
    sys.modules[name] = None
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def test_without_the_extras_the_core_works_and_the_rest_names_its_extra(tmp_path):
    command = [sys.executable, "-c", HIDE_THE_EXTRAS, ROOT / "tests/plain_install.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {file.name for file in tmp_path.iterdir()} == {"pair.png", "report.html", "systems.pdf"}
