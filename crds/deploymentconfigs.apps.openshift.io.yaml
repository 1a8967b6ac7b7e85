# For plain Kubernetes only. OpenShift serves this kind itself.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: deploymentconfigs.apps.openshift.io
spec:
  group: apps.openshift.io
  scope: Namespaced
  names:
    kind: DeploymentConfig
    plural: deploymentconfigs
    singular: deploymentconfig
    shortNames:
      - dc
    categories:
      - all
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - name: Revision
          type: integer
          jsonPath: .status.latestVersion
        - name: Desired
          type: integer
          jsonPath: .spec.replicas
        - name: Current
          type: integer
          jsonPath: .status.updatedReplicas
        - name: Progress
          type: string
          jsonPath: .status.conditions[?(@.type=="Progressing")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
