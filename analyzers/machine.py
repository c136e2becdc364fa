"""What this machine has to offer."""

import os


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def crowding() -> float:
    """How much slower than usual a run may be through no fault of its own."""
    return max(1, os.getloadavg()[0] / cores())
