"""From a name, a folder or the user's own objects to a checked checkpoint."""
