"""The metrics that stand beside BERTScore in a table, as statistics for each segment."""
