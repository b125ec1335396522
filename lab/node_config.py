"""The files that a node finds in /etc/lab, the same for both kinds of node."""

import json
from pathlib import Path

from lab import control_plane, images, network, paths

_CONTAINERD = """\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{sandbox_image}"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
registry.config_path = "/etc/lab/registries"
cni = {{bin_dir = "/opt/kube/lib/cni", conf_dir = "/etc/lab/cni"}}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{SystemdCgroup = {systemd}}}
"""


def write(node: str, *, systemd: bool, **kubelet_settings: object) -> Path:
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "cgroupDriver": "systemd" if systemd else "cgroupfs",
        "staticPodPath": "/etc/kubernetes/manifests",
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "resolvConf": "",
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "evictionHard": {"memory.available": "100Mi"},
        "imageGCHighThresholdPercent": 100,
        # Tests kill the same container again and again.
        "featureGates": {"KubeletCrashLoopBackOffMax": True},
        "crashLoopBackOff": {"maxContainerRestartPeriod": "1s"},
        **kubelet_settings,
    }
    addresses = {"type": "host-local", "subnet": network.pod_subnet(node), "routes": [{"dst": "0.0.0.0/0"}]}
    files = {
        "kubelet.json": json.dumps(kubelet),
        "kubelet.kubeconfig": control_plane.kubeconfig(node),
        "kubelet.flags": f"--kubeconfig=/etc/lab/kubelet.kubeconfig --node-ip={network.address(node)}",
        "kube-proxy.kubeconfig": control_plane.kubeconfig("kube-proxy"),
        "kube-proxy.flags": "--kubeconfig=/etc/lab/kube-proxy.kubeconfig --conntrack-max-per-core=0 --oom-score-adj=0",
        "containerd.toml": _CONTAINERD.format(sandbox_image=images.SANDBOX, systemd=json.dumps(systemd)),
        "registries/_default/hosts.toml": f'server = "http://{network.REGISTRY}"\n[host]\n',
        "cni/10-lab.conflist": json.dumps(
            {"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "ptp", "ipam": addresses}]}
        ),
    }
    directory = paths.STATE / node / "config"
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory
