# For plain Kubernetes only. OpenShift serves this kind itself.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: imagestreams.image.openshift.io
spec:
  group: image.openshift.io
  scope: Namespaced
  names:
    kind: ImageStream
    plural: imagestreams
    singular: imagestream
    shortNames:
      - is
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
