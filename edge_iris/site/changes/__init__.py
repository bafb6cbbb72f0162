"""Saving a change to the site, and reporting who gains and who loses by it."""
