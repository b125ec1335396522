"""Tells systemd what a unit's files hold. It would otherwise put its own values back some time later."""

from collections.abc import Collection, Iterator
from pathlib import Path

from jeepney import AuthenticationError, DBusAddress, new_method_call
from jeepney.io.blocking import DBusConnection, DBusConnectionBase, prep_socket
from jeepney.io.common import MessageFilters
from jeepney.wrappers import DBusErrorResponse, unwrap_msg

from cgroup_executor import cpulist
from cgroup_executor.cgroupfs import Group
from cgroup_executor.controllers.cpu import read_bandwidth
from cgroup_executor.plan import MAX

_MANAGER = DBusAddress("/org/freedesktop/systemd1", "org.freedesktop.systemd1", "org.freedesktop.systemd1.Manager")
_INFINITY = 2**64 - 1
_TIMEOUT = 10

# IO limits stay out: systemd would move an LVM volume's limit to the disk below, and leaves ours alone.
_NUMBERS = {
    "cpu.weight": "CPUWeight",
    "cpu.shares": "CPUShares",
    "memory.max": "MemoryMax",
    "memory.high": "MemoryHigh",
    "memory.low": "MemoryLow",
    "memory.min": "MemoryMin",
    "memory.swap.max": "MemorySwapMax",
    "memory.limit_in_bytes": "MemoryLimit",
    "pids.max": "TasksMax",
}
_MASKS = {"cpuset.cpus": "AllowedCPUs", "cpuset.mems": "AllowedMemoryNodes"}
MANAGED_FILES = {*_NUMBERS, *_MASKS, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}
# systemd rounds the quota, and has no property for kubelet's choice to kill a container as a whole.
_PUT_BACK = ("cpu.max", "cpu.cfs_quota_us", "memory.oom.group")
_DEFAULTS = "max 100000", "-1", "0"

Property = tuple[str, tuple[str, int | bytes]]


class Manager:
    def __init__(self, socket: Path) -> None:
        self._socket = socket
        self._connection: _PeerConnection | None = None

    def connect(self) -> None:
        try:
            self._connection = self._connection or _PeerConnection(self._socket)
        except (AuthenticationError, OSError) as error:
            raise OSError(f"systemd cannot be reached: {error!r}") from error

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def record(self, units: Collection[Group], *, only_lists: bool) -> None:
        """Setting one property makes systemd rewrite all the unit's files, so every current value goes along.

        With `only_lists`, its CPU and NUMA node lists go alone, and it keeps the other values that it has.
        """
        before = {(unit, file): unit.read(file) for unit in units for file in _PUT_BACK if unit.has(file)}
        for unit, values in [(unit, list((_lists if only_lists else properties)(unit))) for unit in units]:
            if values:
                self._set_properties(unit.name, values)
        for (unit, file), text in before.items():
            # systemd keeps a default as it is, so a change to one is kubelet's or the runtime's.
            if text not in _DEFAULTS and unit.read(file) != text:
                unit.write(file, text)

    def _set_properties(self, unit: str, values: list[Property]) -> None:
        self.connect()
        assert self._connection
        call = new_method_call(_MANAGER, "SetUnitProperties", "sba(sv)", (unit, True, values))
        try:
            unwrap_msg(self._connection.send_and_get_reply(call, timeout=_TIMEOUT))
        except (DBusErrorResponse, OSError) as error:
            raise OSError(f"systemd did not take the values of {unit}: {error!r}") from error


def properties(unit: Group) -> Iterator[Property]:
    for file, name in _NUMBERS.items():
        if unit.has(file):
            value = unit.number(file)
            yield name, ("t", _INFINITY if value == MAX else value)
    yield from _lists(unit)
    if unit.has("cpu.max") or unit.has("cpu.cfs_quota_us"):
        quota, period = read_bandwidth(unit)
        # systemd stores whole percents and truncates, so round up as the runtimes do.
        percent = -(-quota * 100 // period)
        yield "CPUQuotaPerSecUSec", ("t", _INFINITY if quota == MAX else percent * 10_000)
        yield "CPUQuotaPeriodUSec", ("t", period)


def _lists(unit: Group) -> Iterator[Property]:
    for file, name in _MASKS.items():
        if unit.unified and unit.has(file) and (mask := cpulist.parse(unit.read(file))):
            yield name, ("ay", mask.to_bytes((mask.bit_length() + 7) // 8, "little"))


class _PeerConnection(DBusConnection):  # type: ignore[misc]
    """systemd's own socket has no bus behind it, and so takes no Hello."""

    def __init__(self, socket: Path) -> None:
        DBusConnectionBase.__init__(self, prep_socket(str(socket), timeout=_TIMEOUT))
        self._filters = MessageFilters()
