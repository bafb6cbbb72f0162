"""Bundles out to the doors, and their sealed files back."""
