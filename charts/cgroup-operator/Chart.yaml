apiVersion: v2
name: cgroup-operator
description: Live CPU, memory, cpuset, pids and disk IO limits for running pods
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
