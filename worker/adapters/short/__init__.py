"""Each file is the short.py of the adapter of its name. As a package, mypy can tell them apart."""
