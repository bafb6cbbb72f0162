"""From an outlined iris to a template, and the quality gate on the way."""
