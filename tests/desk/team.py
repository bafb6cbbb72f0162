"""Signing in to the `served` fixture."""

from tests.desk.clerk import Clerk

PASSWORD = "a password of five words"


def signed_in(app, name, password=PASSWORD):
    clerk = Clerk(app)
    clerk.send("/sign-in", name=name, password=password)
    return clerk
