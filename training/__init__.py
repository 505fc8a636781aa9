"""The scripts that make the files in baselines/."""
