"""The site's doors: pairing them, their bundles, and what they send back."""
