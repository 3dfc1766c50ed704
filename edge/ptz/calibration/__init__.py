"""Learning the map from the wide picture to pan, tilt and zoom."""
