apiVersion: v1
kind: Namespace
metadata: { name: web-apps }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: web-apps, namespace: web-apps }
---
# One namespace, and no delete: the garbage collector removes the children.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: web-apps, namespace: web-apps }
rules:
  - { apiGroups: [example.com], resources: [webapps], verbs: [get, list, watch] }
  # Clusters that check owner references ask for webapps/finalizers.
  - { apiGroups: [example.com], resources: [webapps/status, webapps/finalizers], verbs: [update] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, update] }
  - { apiGroups: [""], resources: [services, configmaps], verbs: [get, list, watch, create, update] }
  - { apiGroups: [""], resources: [secrets], verbs: [get, list, watch] }
  - { apiGroups: [""], resources: [events], verbs: [get, create, update] }
  # A create cannot be limited to one name.
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [web-apps], verbs: [get, update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: web-apps, namespace: web-apps }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: web-apps }
subjects: [{ kind: ServiceAccount, name: web-apps, namespace: web-apps }]
