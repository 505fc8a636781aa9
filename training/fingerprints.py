"""Record a few weights of the commonest models, by which `copy_of` tells a true copy."""

import csv

from bertscore.model.loading import copies, hf_loading
from bertscore.options import catalog
from bertscore.options.settings import Settings

MODELS = """answerdotai/ModernBERT-base bert-base-chinese bert-base-multilingual-cased
    bert-base-uncased distilbert-base-uncased distilroberta-base facebook/bart-large-mnli
    roberta-base roberta-large FacebookAI/roberta-large-mnli sentence-transformers/all-MiniLM-L6-v2
    sentence-transformers/all-mpnet-base-v2 t5-small xlm-roberta-base""".split()


def main() -> None:
    with (catalog.data_folder() / "fingerprints.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["model", "weights"])
        for name in MODELS:
            model = hf_loading.model(Settings(model_type=name, num_layers=0))
            table = getattr(model, "embed_tokens", None) or model.get_input_embeddings()
            weights = " ".join(f"{weight:.6g}" for weight in copies.fingerprint(table.weight))
            writer.writerow([catalog.short_name(name), weights])


if __name__ == "__main__":
    main()
