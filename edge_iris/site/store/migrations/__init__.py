"""Bringing a site of an older format up to date. No other code knows the old formats."""
