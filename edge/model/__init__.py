"""Incidents, troubles, pauses and their events, in the one form that is sent and stored."""
