"""Regions, zoom results, commands and faults become events. No I/O: time is always an argument."""

from edge.incident.areas import Area
from edge.incident.machine import Incidents
from edge.incident.notices import Fire, Notice

__all__ = ["Area", "Fire", "Incidents", "Notice"]
