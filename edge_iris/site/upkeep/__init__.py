"""Looking after a site's data: backups, the passphrase, erasure and retention."""
