"""Following an eye through a camera's frames."""
