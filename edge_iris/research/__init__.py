"""Both source papers as printed, the door measured on a folder of eyes, and their reports."""
