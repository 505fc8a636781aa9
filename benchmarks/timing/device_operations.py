"""How many operations an accelerator is given for 2,000 pairs, counted on a simulated device.

The model has roberta-large's tokenizer and width, and 17 layers with random weights.
"""

import sys
import tempfile
from pathlib import Path

import transformers

from tests.second_device import SecondDevice
from training import rated

parser = rated.parser(__doc__)
parser.add_argument("--release", help="a checkout of an earlier release, to count instead")
arguments = parser.parse_args()
if arguments.release:
    sys.path.insert(0, arguments.release)
    for name in [name for name in sys.modules if name.partition(".")[0] == "bertscore"]:
        del sys.modules[name]

import bertscore  # noqa: E402

with tempfile.TemporaryDirectory() as folder:
    sizes = {"intermediate_size": 8, "num_hidden_layers": 17}
    config = transformers.AutoConfig.from_pretrained("roberta-large", **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained("roberta-large").save_pretrained(folder)
    with SecondDevice(multiplies=False) as device:
        scorer = bertscore.BERTScorer(Path(folder), 17, device="meta")
        scorer.score("Warm", "up")
        operations, waits = device.operations, device.waits
        scorer.score(*rated.sides(rated.read(arguments.data, "wmt15_da_to_en")))
print(
    f"Release {bertscore.__version__}: {device.operations - operations:,} operations, and "
    f"{device.waits - waits} waits for the device"
)
