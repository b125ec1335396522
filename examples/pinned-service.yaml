# Two CPUs of its own: one whole core, where cores have two threads. It needs agent.enabled and scheduler.enabled.
apiVersion: apps/v1
kind: Deployment
metadata: {name: engine}
spec:
  selector: {matchLabels: {app: engine}}
  template:
    metadata:
      labels: {app: engine}
      annotations: {cgroup-operator.dev/pin: "true"}
    spec:
      schedulerName: cgroup-scheduler
      containers:
      - name: app
        image: lab.local/workload:1
        resources:
          requests: {cpu: 2}
          limits: {cpu: 2, memory: 64Mi}
