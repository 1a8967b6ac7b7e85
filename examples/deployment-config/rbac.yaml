# What the DeploymentConfig controllers need on plain Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata: { name: deploymentconfig-controllers, namespace: default }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: deploymentconfig-controllers }
rules:
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [get, list, watch, update]
  # Where owner references are enforced, blockOwnerDeletion needs the second.
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs/status, deploymentconfigs/finalizers]
    verbs: [update]
  # Only tagImages hooks write to image streams.
  - apiGroups: [image.openshift.io]
    resources: [imagestreams, imagestreams/status]
    verbs: [get, list, watch, create, update]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: deploymentconfig-controllers }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: deploymentconfig-controllers }
subjects:
  - { kind: ServiceAccount, name: deploymentconfig-controllers, namespace: default }
