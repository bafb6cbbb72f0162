"""A person who does as `capture` asks, for a door in this process or another."""

from edge_iris.simulation import visitors
from edge_iris.simulation.doorway import SimulatedCamera, simulated_doorway

LEFT_EYE, RIGHT_EYE = 41, 42


def taking_turns(first, second):
    """Changes at the second long darkness: the first is the pause before the fresh try."""
    dark_frames = pauses = 0

    def sight(seconds, now):
        nonlocal dark_frames, pauses
        dark_frames = 0 if now.lamp else dark_frames + 1
        pauses += dark_frames == 18
        return (first if pauses < 2 else second)(seconds, now)

    return sight


def open_doorway(config):
    sight = taking_turns(visitors.person(LEFT_EYE, 0), visitors.person(RIGHT_EYE, 0))
    return simulated_doorway(SimulatedCamera(sight), 1)
