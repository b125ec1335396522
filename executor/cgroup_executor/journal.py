"""What a pod's files held before they were changed.

Journals live under the node's /run, so they end with the boot, as the cgroups do.
"""

from pathlib import Path

import msgspec

from cgroup_executor.block import Disk
from cgroup_executor.plan import Reason, Refusal, Resources

JOURNAL_VERSION = 1
_SUFFIXES = ".json", ".copy"


class Entry(msgspec.Struct):
    version: int = JOURNAL_VERSION
    originals: dict[str, dict[str, dict[str, int]]] = {}
    """By controller, cgroup path and field. A container's path holds its id."""
    own: dict[str, Resources] = {}
    """By cgroup path: the resources in the spec that those originals stem from."""
    disks: dict[str, Disk] = {}
    writing: bool = False
    """Still true after a crash, when systemd may not know of the last write."""


class Journal:
    """It is kept twice, as what a file held cannot be found out again."""

    def __init__(self, directory: Path, cgroup_id: str) -> None:
        self._files = _files(directory, cgroup_id)
        self._stored = [file.read_bytes() if file.exists() else None for file in self._files]
        self.entry = self._decoded()

    def save(self) -> None:
        needed = self.entry.writing or any(self.entry.originals.values())
        content = msgspec.json.encode(self.entry) if needed else None
        for index, file in enumerate(self._files):
            if content and content != self._stored[index]:
                draft = file.with_suffix(".draft")
                draft.write_bytes(content)
                draft.replace(file)
            elif content != self._stored[index]:
                file.unlink(missing_ok=True)
            self._stored[index] = content

    def _decoded(self) -> Entry:
        cause = ""
        for content in (content for content in self._stored if content is not None):
            try:
                entry = msgspec.json.decode(content, type=Entry)
            except msgspec.DecodeError as error:
                cause = str(error)
                continue
            if entry.version == JOURNAL_VERSION:
                return entry
            cause = f"version {entry.version} is unknown"
            break
        if cause:
            raise Refusal(
                Reason.WRITE_FAILED,
                f"The node's journal {self._files[0].name} cannot be read ({cause}), so no change could be undone. "
                "Upgrade the operator, or replace the pod.",
            )
        return Entry()


def journalled_pods(directory: Path) -> set[str]:
    return {file.stem for file in directory.iterdir() if file.suffix in _SUFFIXES}


def discard(directory: Path, cgroup_id: str) -> None:
    for file in _files(directory, cgroup_id):
        file.unlink(missing_ok=True)


def _files(directory: Path, cgroup_id: str) -> list[Path]:
    return [directory / f"{cgroup_id}{suffix}" for suffix in _SUFFIXES]
