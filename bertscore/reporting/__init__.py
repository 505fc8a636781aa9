"""The results table as a DataFrame, as text, as LaTeX, as a plot and as a page."""
