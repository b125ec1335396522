"""Which CPUs a pod would get on a node, as functions from values to values."""
