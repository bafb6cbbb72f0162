"""The installer's tools, which borrow the scanner: aim, check and focus."""
