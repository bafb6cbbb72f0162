"""The site's end of the link."""
