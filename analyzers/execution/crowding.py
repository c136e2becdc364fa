"""How much slower than usual a run may be through no fault of its own."""

import os

from analyzers.machine import cores


def crowding() -> float:
    return max(1, os.getloadavg()[0] / cores())
