"""From files and captures to enrolled eyes."""
