"""Ways to group rows, on which the cluster detectors are built."""
