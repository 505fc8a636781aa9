"""A metric for Hugging Face's `evaluate` that, like its own, scores through `bert_score`."""

import bert_score
import datasets
import evaluate


class Similarity(evaluate.Metric):
    scorer = None

    def _info(self):
        text = datasets.Value("string")
        features = datasets.Features({"predictions": text, "references": datasets.Sequence(text)})
        return evaluate.MetricInfo(description="BERTScore", citation="", features=features)

    def _compute(self, predictions, references, model_type, num_layers, idf=False):
        wanted = bert_score.utils.get_hash(model_type, num_layers, idf, False, False, False)
        if self.scorer is None or self.scorer.hash != wanted:
            documents = [text for group in references for text in group] if idf else None
            self.scorer = bert_score.BERTScorer(
                model_type, num_layers, idf=idf, idf_sents=documents
            )
        measures = self.scorer.score(cands=predictions, refs=references)
        return {"measures": [measure.tolist() for measure in measures], "hashcode": wanted}
