"""Puts the door on a Raspberry Pi. It runs before anything is installed: standard library only."""
