# Written by `make generate` from operator/cgroup_operator/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cgroupnodes.cgroup-operator.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: cgroup-operator.dev
  names:
    kind: CgroupNode
    plural: cgroupnodes
    singular: cgroupnode
  scope: Cluster
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Cgroup
      type: string
      jsonPath: .status.cgroupVersion
    - name: Driver
      type: string
      jsonPath: .status.driver
    - name: Executor
      type: string
      jsonPath: .status.executor.mode
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Knobs
      type: string
      jsonPath: .status.knobs
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: What a node's cgroups can do. The operator makes one for each node in use.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          status:
            properties:
              cgroupVersion:
                description: A hybrid node counts as v1.
                enum:
                - v1
                - v2
                type: string
              driver:
                description: kubelet's cgroup driver.
                enum:
                - cgroupfs
                - systemd
                type: string
              knobs:
                description: The knobs that the node supports.
                items:
                  type: string
                type: array
              executor:
                properties:
                  mode:
                    description: How the executor runs.
                    enum:
                    - Job
                    - Agent
                    type: string
                  name:
                    description: The latest executor.
                    type: string
                  state:
                    description: Whether it still takes new plans.
                    enum:
                    - Running
                    - Finished
                    type: string
                required:
                - mode
                - name
                - state
                type: object
                description: What writes the node's cgroup files.
              cpus:
                properties:
                  groups:
                    description: The cores of one NUMA node that share an L3 cache.
                    items:
                      properties:
                        socket:
                          description: The socket's number.
                          type: integer
                        numaNode:
                          description: The NUMA node's number.
                          type: integer
                        cores:
                          description: The threads of each core, as far as they are online and pods may use them.
                          items:
                            type: string
                          type: array
                      required:
                      - socket
                      - numaNode
                      - cores
                      type: object
                    type: array
                  reserved:
                    description: kubelet's reservedSystemCPUs.
                    type: string
                  manager:
                    description: kubelet's CPU manager policy.
                    type: string
                  trouble:
                    description: Why no pod can be pinned.
                    type: string
                  load:
                    description: How busy each CPU has been, in percent, by CPU number.
                    items:
                      type: integer
                    type: array
                type: object
                description: Topology and load. Only the agent reports them.
            required:
            - cgroupVersion
            - driver
            - executor
            type: object
            description: What came of it.
            x-kubernetes-map-type: atomic
