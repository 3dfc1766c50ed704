"""The work of `flamewatch detect`: sources in, reports out."""
