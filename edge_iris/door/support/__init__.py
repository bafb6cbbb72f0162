"""The support file: what is needed to diagnose a door from afar, with no eye, name or key."""
