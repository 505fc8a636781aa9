"""The `bertscore` command: argument parsing and printing, one file per command."""
