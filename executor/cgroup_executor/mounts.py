"""Reads a process's mount table. Unlike stat, that cannot hang on a dead network filesystem."""

import re
from pathlib import Path
from typing import NamedTuple


class Mount(NamedTuple):
    device: str
    """major:minor"""
    root: str
    """What part of the filesystem is mounted."""
    point: str
    type: str
    source: str
    options: str


def read(process: Path) -> list[Mount]:
    mounts = []
    for line in (process / "mountinfo").read_text(errors="surrogateescape").split("\n")[:-1]:
        fields = line.split(" ")
        if "\\" in line:
            fields = [re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), raw) for raw in fields]
        mounts.append(Mount(*fields[2:5], *fields[-3:]))
    return mounts


def at(mounts: list[Mount], point: str) -> Mount | None:
    """The topmost mount at exactly that path."""
    return next((mount for mount in reversed(mounts) if mount.point == point), None)


def holding(mounts: list[Mount], path: str) -> Mount | None:
    points = (Path(path), *Path(path).parents)
    return next(filter(None, (at(mounts, str(point)) for point in points)), None)
