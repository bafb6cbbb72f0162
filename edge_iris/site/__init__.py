"""The site on the PC: its people, groups, doors and logs, and every operation on them."""
