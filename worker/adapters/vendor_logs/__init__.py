"""Reads what vendors' tools print. Nothing here imports a tool, so recorded lines can test it."""
