"""Taking a bundle, and writing what goes back to the site."""
