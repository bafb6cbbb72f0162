"""The doors' audit logs, as the site has collected them."""
