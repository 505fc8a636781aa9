"""The users' files of texts: reading them as rows, and writing them back with results."""
