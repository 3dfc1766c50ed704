"""Frames in, flame regions out. Nothing here reads a clock or a device."""
