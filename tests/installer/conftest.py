import sys

# The installer is for the Pi: it makes links and syncs folders, which Windows does not allow.
collect_ignore_glob = ["test_*.py"] if sys.platform == "win32" else []
