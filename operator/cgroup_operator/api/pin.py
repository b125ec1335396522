"""The annotations that ask for pinned CPUs."""

from collections.abc import Mapping
from typing import NamedTuple

from cgroup_executor.plan import GROUP

_PIN, _CORES, _NUMA, _REBALANCE = (f"{GROUP}/pin{suffix}" for suffix in ("", "-cores", "-numa", "-rebalance"))
_CHOICES = {
    _PIN: ("false", "true"),
    _CORES: ("Full", "Spread"),
    _NUMA: ("Preferred", "Required"),
    _REBALANCE: ("true", "false"),
}
"""The default comes first."""


class PinWish(NamedTuple):
    spread: bool = False
    one_numa_node: bool = False
    stays: bool = False
    """It is not to be moved onto one NUMA node."""
    error: str = ""


def read(annotations: Mapping[str, str]) -> PinWish | None:
    if annotations.get(_PIN, "false").strip().lower() == "false":
        return None
    for key in (key for key in annotations if key.startswith(_PIN) and key not in _CHOICES):
        return PinWish(error=f"There is no annotation {key}, only pin-cores, pin-numa and pin-rebalance. Correct it.")
    changed = {}
    for key, (default, other) in _CHOICES.items():
        given = annotations.get(key, default)
        if given.strip().lower() not in (default.lower(), other.lower()):
            return PinWish(error=f"The annotation {key} is {given[:64]!r}, not {default} or {other}. Correct it.")
        changed[key] = given.strip().lower() == other.lower()
    return PinWish(changed[_CORES], changed[_NUMA], changed[_REBALANCE])
