"""Asks the node's kubelet how it manages CPUs. Its configuration file has no fixed place, and holds no flags."""

from http import HTTPStatus

import msgspec
import urllib3

from cgroup_executor.kube import ApiError, login

_PORT = 10250


class CpuSettings(msgspec.Struct):
    policy: str = msgspec.field(default="none", name="cpuManagerPolicy")
    reserved: str = msgspec.field(default="", name="reservedSystemCPUs")


class _Configuration(msgspec.Struct):
    kubeletconfig: CpuSettings


class Kubelet:
    def __init__(self, address: str) -> None:
        # Most kubelets sign their own certificate. The address is this host's, so the request never leaves it.
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        self._pool = urllib3.HTTPSConnectionPool(address, _PORT, cert_reqs="CERT_NONE", timeout=5, retries=1)

    def cpu_settings(self) -> CpuSettings:
        response = self._pool.request("GET", "/configz", headers=login())
        if response.status != HTTPStatus.OK:
            raise ApiError(f"/configz answers {response.status}")
        return msgspec.json.decode(response.data, type=_Configuration).kubeletconfig
