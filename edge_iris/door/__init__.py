"""The daemon at the door, and the `edge-iris-door` command."""
