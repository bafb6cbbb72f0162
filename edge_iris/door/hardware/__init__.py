"""Pins, lights and cameras."""
