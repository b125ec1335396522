"""Measures disk rates from inside pods."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from lab.cluster import Pod


class Rate(NamedTuple):
    iops: float
    bytes: float
    mean_microseconds: float
    p99_microseconds: float


def endless(file: str, options: str = "--bs=4k --size=1m") -> str:
    """A command that writes until it is stopped."""
    return f"fio --name=load --filename={file} {options} --rw=randwrite --direct=1 --thread --time_based --runtime=1d"


def measure(pod: Pod, mode: str = "randwrite", *, block: str = "4k", container: str = "app", file: str = "") -> Rate:
    """Direct IO on /data, for 4 s after a second in which the throttle settles."""
    place = f"--filename={file or f'/data/{pod.name}-{container}'} --size=1m --rw={mode} --bs={block} --direct=1"
    output = pod.sh(
        f"fio --name=rate {place} --thread --ramp_time=1 --runtime=4 --time_based --output-format=json", container
    )
    result = json.loads(output[output.index("{") :])["jobs"][0]["write" if "write" in mode else "read"]
    latency = result["clat_ns"]
    return Rate(result["iops"], result["bw_bytes"], latency["mean"] / 1000, latency["percentile"]["99.000000"] / 1000)


def iops_together(pods: Sequence[Pod], containers: Sequence[str] = ("app",)) -> list[float]:
    with ThreadPoolExecutor(len(pods) * len(containers)) as threads:
        runs = [threads.submit(measure, pod, container=name) for pod in pods for name in containers]
    return [run.result().iops for run in runs]
