# Written by `make generate` from operator/cgroup_operator/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cgroupslices.cgroup-operator.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: cgroup-operator.dev
  names:
    kind: CgroupSlice
    plural: cgroupslices
    singular: cgroupslice
  scope: Cluster
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Node
      type: string
      jsonPath: .spec.nodeName
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: Carries the plan for a few pods to their node, and the result back. Its fields are internal.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              version:
                description: The plan's format. An executor refuses one that it does not know.
                type: integer
              nodeName:
                description: The node that runs these pods.
                type: string
              pods:
                description: The plan for each pod.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            required:
            - version
            - nodeName
            type: object
            description: What is asked for.
          status:
            properties:
              pods:
                description: What the executor read back, by pod UID.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            description: What came of it.
            x-kubernetes-map-type: atomic
        required:
        - spec
