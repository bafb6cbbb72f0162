"""What a site and its doors share: keys, bundles, access rules and sealed files."""
