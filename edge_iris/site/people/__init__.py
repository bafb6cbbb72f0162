"""Who the site's people are: adding, finding and changing them."""
