// Mistakes in built-in kinds, with the server's field and reason for each, beside their nearest valid neighbours.
import { expect, test } from "@jest/globals";
import { validate } from "deploywright";

const objectOf = (apiVersion: string, kind: string, content: object) => ({
  apiVersion,
  kind,
  metadata: { name: "a", namespace: "default" },
  ...content,
});
const podSpec = (container: object, more?: object) => ({
  containers: [{ name: "c", image: "i", ...container }],
  ...more,
});
const pod = (container: object, more?: object) => objectOf("v1", "Pod", { spec: podSpec(container, more) });
const fieldRef = (fieldPath: string) => pod({ env: [{ name: "A", valueFrom: { fieldRef: { fieldPath } } }] });
const gpus = (request: number, limit?: number) =>
  pod({ resources: { requests: { "example.com/gpu": request }, limits: { "example.com/gpu": limit } } });
const spread = (maxSkew: number) =>
  pod({}, { topologySpreadConstraints: [{ maxSkew, topologyKey: "a", whenUnsatisfiable: "DoNotSchedule" }] });
const cronJob = (schedule: string) =>
  objectOf("batch/v1", "CronJob", {
    spec: { schedule, jobTemplate: { spec: { template: { spec: podSpec({}, { restartPolicy: "Never" }) } } } },
  });
const ingress = (port: object, ...hosts: string[]) =>
  objectOf("networking.k8s.io/v1", "Ingress", {
    spec: { defaultBackend: { service: { name: "s", port } }, tls: [{ hosts }] },
  });
const egress = (rule: object) =>
  objectOf("networking.k8s.io/v1", "NetworkPolicy", { spec: { podSelector: {}, egress: [rule] } });
const autoscaler = (metric: object) =>
  objectOf("autoscaling/v2", "HorizontalPodAutoscaler", {
    spec: { scaleTargetRef: { kind: "Deployment", name: "a" }, maxReplicas: 3, metrics: [metric] },
  });
const cpu = (target: object) => autoscaler({ type: "Resource", resource: { name: "cpu", target } });
const binding = (kind: string) =>
  objectOf("rbac.authorization.k8s.io/v1", "RoleBinding", {
    roleRef: { kind: "Role", name: "a" },
    subjects: [{ kind, name: "a", apiGroup: "rbac.authorization.k8s.io" }],
  });
const nfs = (path: string) =>
  objectOf("v1", "PersistentVolume", {
    spec: { capacity: { storage: "1Gi" }, accessModes: ["ReadWriteOnce"], nfs: { server: "a", path } },
  });

test.each<[string, string, object]>([
  ["spec.containers[0].volumeMounts[0].name", "NotFound", pod({ volumeMounts: [{ name: "x", mountPath: "/a" }] })],
  ["spec.containers[0].livenessProbe", "Required", pod({ livenessProbe: {} })],
  ["spec.containers[0].env[0].valueFrom.fieldRef.fieldPath", "Invalid", fieldRef("spec.foo")],
  ["spec.containers[0].resources.limits", "Required", gpus(1)],
  ["spec.containers[0].resources.requests", "Invalid", gpus(1, 2)],
  ["spec.containers[0].resources.limits[gpu]", "Invalid", pod({ resources: { limits: { gpu: 1 }, requests: {} } })],
  [
    "spec.volumes[0].configMap",
    "Forbidden",
    pod({}, { volumes: [{ name: "a", emptyDir: {}, configMap: { name: "a" } }] }),
  ],
  ["spec.topologySpreadConstraints[0].maxSkew", "Invalid", spread(0)],
  ["spec.dnsConfig", "Required", pod({}, { dnsPolicy: "None" })],
  ["spec.defaultBackend", "Required", ingress({})],
  ["spec.tls[0].hosts[0]", "Invalid", ingress({ number: 80 }, "a_b")],
  ["spec.metrics[0].pods", "Required", autoscaler({ type: "Pods" })],
  ["spec.metrics[0].resource.target.averageUtilization", "Required", cpu({ type: "Utilization" })],
  ["spec.egress[0].ports[0].endPort", "Invalid", egress({ ports: [{ port: 80, endPort: 70 }] })],
  ["spec.egress[0].to[0]", "Required", egress({ to: [{}] })],
  ["spec.egress[0].to[0].ipBlock.cidr", "Invalid", egress({ to: [{ ipBlock: { cidr: "10.0.0.1" } }] })],
  ["subjects[0].apiGroup", "NotSupported", binding("ServiceAccount")],
  ["spec.nfs.path", "Invalid", nfs("a")],
  ...["61 * * * *", "0 0 * * 7", "*/0 * * * *", "0 5-1 * * *", "0 0 L * *", "@reboot"].map(
    (schedule): [string, string, object] => ["spec.schedule", "Invalid", cronJob(schedule)],
  ),
])("%s is %s (%#)", (field, reason, object) => {
  expect(validate(object)).toContainEqual(expect.objectContaining({ field, reason: `FieldValue${reason}` }));
});

test.each([
  ...["status.podIPs", "metadata.labels['a.io/b']", "spec.nodeName"].map(fieldRef),
  ...["@every 1h", "@daily", "0 0 ? JAN,dec Mon-FRI", "5/15 */2 1-31/3 * 0"].map(cronJob),
  gpus(2, 2),
  spread(1),
  ingress({ name: "http" }, "*.example.com"),
  cpu({ type: "AverageValue", averageValue: "100m" }),
  autoscaler({ type: "External", external: { metric: { name: "a" }, target: { type: "Value", value: 1 } } }),
  egress({ ports: [{ port: 80, endPort: 80 }], to: [{ ipBlock: { cidr: "::/0", except: ["fd00::/8"] } }] }),
  binding("Group"),
  nfs("/a"),
])("a valid $kind passes (%#)", (object) => {
  expect(validate(object)).toEqual([]);
});
