"""What passes between a site and its doors: keys, bundles, access rules and sealed files."""
