"""Tables that are worked on a piece at a time, on this machine or on a cluster."""
