"""The door's end of the link: a process of its own, which never touches a pin."""
