"""Wording that the PC's and the door's front ends share."""
