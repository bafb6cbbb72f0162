"""Telling a live eye from a fake, by its glints and its pupil."""
