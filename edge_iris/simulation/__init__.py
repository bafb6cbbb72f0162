"""Rendered eyes, a doorway that answers the lights, and the demo."""
