"""The metrics that change a step of plain BERTScore: the presets, and CodeBERTScore."""
