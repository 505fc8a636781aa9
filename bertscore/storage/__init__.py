"""What we store: baselines, IDF tables, scores, and files that are derived from a model."""
