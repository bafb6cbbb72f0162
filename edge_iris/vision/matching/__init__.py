"""Ranking a gallery and keeping false matches rare. `vision.search` is the entry point."""
