"""The `edge-iris` command: it parses, calls and prints."""
