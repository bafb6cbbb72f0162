"""`edge-iris-door`: parses, calls, prints."""
