# What a release is asked to store, beside the workloads of test/vectors: kinds that 0.1.0 knew only by general rules.
apiVersion: example.com/v1
kind: Widget
metadata: { name: widget, namespace: default }
spec:
  size: 1024Mi
  ports: [{ name: http, port: 80 }, { name: https, port: 443 }]
  tags: [b, a]
  free: { empty: {}, zero: 0, nested: [{ a: [1, 2] }] }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: quota, namespace: kube-public }
spec: { hard: { requests.cpu: "0.5", requests.memory: 1024Mi } }
---
apiVersion: v1
kind: LimitRange
metadata: { name: limits, namespace: kube-public }
spec: { limits: [{ type: Container, default: { cpu: 500m }, defaultRequest: { cpu: 100m } }] }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: fast }
provisioner: example.com/disk
parameters: { tier: fast }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: disk }
spec: { capacity: { storage: 1Gi }, accessModes: [ReadWriteOnce], hostPath: { path: /data } }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: urgent }
value: 1000
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: runner, namespace: default }
imagePullSecrets: [{ name: registry }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: never-called }
webhooks:
  - name: check.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig: { url: "https://127.0.0.1:1/" }
    rules: [{ apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings] }]
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: { name: legacy, namespace: default }
spec:
  selector: { app: legacy }
  template:
    metadata: { labels: { app: legacy } }
    spec: { containers: [{ name: app, image: "legacy:1" }] }
