"""From names, files, dicts and overrides to a checked scenario."""
