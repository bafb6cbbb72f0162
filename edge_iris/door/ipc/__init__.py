"""What the door's processes and commands say to each other."""
