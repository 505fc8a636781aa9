"""What users do with scores: summaries, comparisons, tables, correlation, calibration."""
