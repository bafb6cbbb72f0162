"""Rendered folders and made-up samples for the research tests."""

from functools import cache
from pathlib import Path

from edge_iris.images.pictures import encode_png
from edge_iris.research.folder import Sample
from edge_iris.simulation.eyes import photograph


@cache
def png(identity, shot):
    return encode_png(photograph(identity, shot, colour=True))


def write_folder(folder, people, shots, sides=("left",)):
    for number, person in enumerate(people):
        for offset, side in enumerate(sides):
            (folder / person / side).mkdir(parents=True)
            for shot in range(shots):
                (folder / person / side / f"{shot}.png").write_bytes(png(2 * number + offset, shot))
    return folder


def made_up(people, sessions, sides=("left",)):
    """Samples with no files behind them: one for each person, side and entry of `sessions`."""
    return [
        Sample(Path(), f"{person:03}/{side}/{shot}", f"{person:03}", side, session)
        for person in range(people)
        for side in sides
        for shot, session in enumerate(sessions)
    ]
