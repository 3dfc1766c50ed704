"""The running unit: a pipeline for each camera, one entrance for commands, and every thread."""
