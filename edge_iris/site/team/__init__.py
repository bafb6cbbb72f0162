"""What a team needs to share a site: operators, the certificate of its page, and alerts."""
