"""One module for each part of the page. A view reads a form, calls the site, and shows the rest."""
