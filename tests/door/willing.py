"""A person who does as `capture` asks, for a door in this process or another."""

from edge_iris.simulation import visitors
from edge_iris.simulation.doorway import SimulatedCamera, simulated_doorway

LEFT_EYE = 41
RIGHT_EYE = LEFT_EYE + visitors.OTHER_EYE


def open_doorway(config):
    return simulated_doorway(SimulatedCamera(visitors.person(LEFT_EYE, 0)), 1)
