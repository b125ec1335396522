"""Seeded random edits under faults, on the lab's nodes n1 and n2. `make chaos` runs it."""
