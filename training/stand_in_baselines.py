"""Write the published baselines again where bert-score keeps them, for scripts that look there."""

from pathlib import Path

import bertscore.integrations
from bertscore.options import catalog

FOLDER = Path(bertscore.integrations.__file__).parent / "_path/bert_score/rescale_baseline"
LANGUAGES = "cs de en en-sci es et fi fr it lv pt zh".split()


def files() -> dict[Path, str]:
    published = {
        row["model"] for row in catalog.table("layers.csv") if row["source"] == "bert-score"
    }
    texts = {}
    for lang in LANGUAGES:
        for model in published & {row["model"] for row in catalog.table(f"rescaling/{lang}.csv")}:
            layers = catalog.built_in_baseline(lang, model)
            lines = [",".join(map(str, [layer, *values])) for layer, values in layers.items()]
            texts[FOLDER / lang / f"{model}.tsv"] = "\n".join(["LAYER,P,R,F", *lines, ""])
    return texts


def main() -> None:
    for path, text in files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, newline="\n")


if __name__ == "__main__":
    main()
