"""A reader, and where there is one a writer, for each format."""
