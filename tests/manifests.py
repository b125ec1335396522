"""Short ways to write manifests."""

API_VERSION = "cgroup-operator.dev/v1alpha1"
MIB = 2**20
BUSY = ["sh", "-c", "trap exit TERM; while :; do :; done"]
DATA = {"name": "data", "hostPath": {"path": "/mnt/data"}}


def container(name="app", *, cpu="200m", memory="64Mi", request="10m", **fields):
    limits = {key: value for key, value in {"cpu": cpu, "memory": memory}.items() if value}
    resources = {"limits": limits, "requests": {"cpu": request} if cpu else {}}
    mounts = [{"name": "data", "mountPath": "/data"}]
    return {"name": name, "image": "lab.local/workload:1", "resources": resources, "volumeMounts": mounts, **fields}


def pod(name="app", *containers, node=None, labels=None, annotations=None, **spec):
    """Without a node, pods of one name spread over n1 and n2."""
    nodes = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node] if node else ["n1", "n2"]}
    required = {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [nodes]}]}
    }
    spread = {"topologyKey": nodes["key"], "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {"app": name, **(labels or {})}, "annotations": annotations or {}},
        "spec": {
            "containers": list(containers or [container()]),
            "volumes": [DATA],
            "affinity": {"nodeAffinity": required},
            "topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": {"app": name}}}],
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            **spec,
        },
    }


def workload(kind, name="app", *containers, replicas=2, **pod_fields):
    one = pod(name, *containers, **pod_fields)
    if kind == "Pod":
        return one
    template = {"metadata": {key: one["metadata"][key] for key in ("labels", "annotations")}, "spec": one["spec"]}
    replicated = {"template": template, "selector": {"matchLabels": {"app": name}}}
    job = {"template": template | {"spec": one["spec"] | {"restartPolicy": "Never"}}}
    spec = {
        "Deployment": replicated | {"replicas": replicas},
        "StatefulSet": replicated | {"replicas": replicas, "podManagementPolicy": "Parallel"},
        "DaemonSet": replicated,
        "Job": job,
        "CronJob": {"schedule": "@yearly", "suspend": True, "jobTemplate": {"spec": job}},
    }[kind]
    return {
        "apiVersion": "batch/v1" if "Job" in kind else "apps/v1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": spec,
    }


def pinning(**options):
    """Annotations, as in `pinning(numa="Required")`."""
    return {"cgroup-operator.dev/pin": "true"} | {
        f"cgroup-operator.dev/pin-{key}": each for key, each in options.items()
    }


def whole(cpus, name="app", **fields):
    """A container that can be pinned."""
    return container(name, cpu=str(cpus), request=str(cpus), **fields)


def cgroup(target="Pod/app", *, name="limits", app=None, **spec):
    """`app` holds the knobs of the container of that name."""
    containers = {"containers": [{"name": "app", **app}]} if app else {}
    spec = {"target": _target(target), **containers, **spec}
    return {"apiVersion": API_VERSION, "kind": "Cgroup", "metadata": {"name": name}, "spec": spec}


def policy(target="StatefulSet/app", *, name="pool", **spec):
    spec = ({"target": _target(target)} if target else {}) | spec
    kind = "ClusterCgroupPolicy" if "namespaceSelector" in spec else "CgroupPolicy"
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def quota(**limits):
    spec = {"hard": {f"limits.{resource}": value for resource, value in limits.items()}}
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "compute"}, "spec": spec}


def limit_range(level="Container", **bounds):
    spec = {"limits": [{"type": level, **bounds}]}
    return {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "bounds"}, "spec": spec}


def _target(target):
    return dict(zip(("kind", "name"), target.split("/"), strict=True)) if isinstance(target, str) else target
