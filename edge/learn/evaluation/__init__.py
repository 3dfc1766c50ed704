"""The work of `flamewatch evaluate`: trials are played to detectors, scored and reported."""
