"""The two ways in which a controller's writes can go: onto a list, or to the kernel too."""

from contextlib import closing

from cgroup_executor import systemd
from cgroup_executor.cgroupfs import Group
from cgroup_executor.discovery import PodTree, is_unit
from cgroup_executor.host import Host


class DryWriter:
    dry = True

    def __init__(self, tree: PodTree) -> None:
        self._tree = tree
        self.writes: list[str] = []

    def write(self, group: Group, file: str, text: str) -> None:
        self.writes.append(f"{file} = {text} in {self._tree.label(group)}")


class KernelWriter(DryWriter):
    dry = False

    def __init__(self, host: Host, tree: PodTree, *, pinning: bool = False) -> None:
        super().__init__(tree)
        # These may be containers that the runtime is setting up, and a call about them would undo some of that.
        self._untold = set(tree.strangers.values() if pinning else ())
        self._only_lists = True
        self._manager = systemd.Manager(host.systemd_socket)
        self._unrecorded: set[Group] = set()

    def write(self, group: Group, file: str, text: str) -> None:
        """Files go first and systemd follows, because it only logs what the kernel refuses."""
        if self._tree.systemd and is_unit(group) and file in systemd.MANAGED_FILES and group not in self._untold:
            # Without systemd a raise would not last, and its sudden end could kill.
            self._manager.connect()
            self._unrecorded.add(group)
            self._only_lists &= file.startswith("cpuset.")
        try:
            group.write(file, text)
        except OSError as error:
            raise OSError(error.errno, f"{error.strerror} for {file} = {text} in {self._tree.label(group)}") from None
        super().write(group, file, text)

    def record(self, *, everything: bool) -> bool:
        """Tells systemd of the writes, and says whether there was anything to tell."""
        units = [group for group in self._tree.groups if is_unit(group) and (everything or group in self._unrecorded)]
        if not (units and self._tree.systemd):
            return False
        # A pod is fenced as soon as it has a cgroup, when its other files may not have kubelet's values yet.
        only_lists = self._only_lists and not (everything or self._tree.containers)
        with closing(self._manager):
            # A call about a container can make systemd rewrite its pod's files too.
            self._manager.record(dict.fromkeys([self._tree.pod, *units]), only_lists=only_lists)
        return True
