"""The site on the PC: people, their eyes, doors and exports."""
