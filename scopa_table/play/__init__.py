"""A table and its match, with no network and no disk."""
