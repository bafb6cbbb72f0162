"""The site's encrypted database. No other part of the PC tool holds SQL."""
