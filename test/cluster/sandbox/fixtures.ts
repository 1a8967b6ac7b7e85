import { buildDeployment } from "deploywright/testing";

const text = { type: "string" };
const integer = { type: "integer" };
const object = (properties: object) => ({ type: "object", properties });
const column = (name: string, type: string, jsonPath: string, priority = 0) => ({ name, type, jsonPath, priority });

export const GADGETS = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "gadgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "gadgets", singular: "gizmo", kind: "Gadget", shortNames: ["gd"], categories: ["toys"] },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {}, scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" } },
        additionalPrinterColumns: [
          column("Size", "integer", ".spec.size"),
          column("Ready", "string", '.status.conditions[?(@.type=="Ready")].status'),
          column("Team", "string", ".metadata.labels.example\\.com/team"),
          column("Tags", "string", ".spec.tags"),
          column("First", "string", ".spec.tags[*]", 1),
          column("Last", "string", ".spec.tags[-1:]", 1),
          column("Misfit", "boolean", ".spec.size", 1),
          column("Age", "date", ".metadata.creationTimestamp"),
        ],
        schema: {
          openAPIV3Schema: object({
            spec: object({
              size: { ...integer, default: 1, maximum: 9, description: "How many there are." },
              serial: { ...integer, format: "int64" },
              tags: { type: "array", items: text },
            }),
            status: object({
              size: integer,
              conditions: { type: "array", items: object({ type: text, status: text }) },
            }),
          }),
        },
      },
    ],
  },
};

export const gadget = (name: string, spec: object = { tags: ["a", "b"] }) => ({
  apiVersion: "example.com/v1",
  kind: "Gadget",
  metadata: { name, labels: { "example.com/team": "blue" } },
  spec,
});

export const configMap = (name: string, data: object = { a: "1" }) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, labels: { test: name } },
  data,
});

export function deployment(name: string, image: string, spec: object = {}): object {
  const built = buildDeployment(name, { replicas: 2, image });
  return { ...built, spec: { ...built.spec, ...spec } };
}

export const list = (...items: object[]) => ({ apiVersion: "v1", kind: "List", items });

const of = (apiVersion: string, kind: string, rest: object) => ({
  apiVersion,
  kind,
  metadata: { name: "shown", labels: { test: "columns" } },
  ...rest,
});
const selector = { matchLabels: { app: "shown" } };
const pod = { containers: [{ name: "main", image: "shown:1" }] };
const template = { metadata: { labels: selector.matchLabels }, spec: pod };
const job = { template: { spec: { ...pod, restartPolicy: "Never" } } };
const backend = { service: { name: "shown", port: { number: 80 } } };
const accessModes = ["ReadWriteOnce"];

const claim = { spec: { accessModes, resources: { requests: { storage: "1Gi" } } } };

/** The server adds defaults inside its claim templates, which are one value to an apply. */
export const CLAIMING = of("apps/v1", "StatefulSet", {
  metadata: { name: "claiming" },
  spec: { replicas: 0, selector, template, volumeClaimTemplates: [{ metadata: { name: "data" }, ...claim }] },
});

/** One object of each kind that has columns of its own, in a state in which no controller changes them. */
export const SHOWN = [
  of("v1", "ConfigMap", { data: { a: "1" }, binaryData: { b: "AA==" } }),
  of("v1", "Secret", { stringData: { a: "1" } }),
  of("v1", "ServiceAccount", {}),
  of("v1", "Service", { spec: { clusterIP: "None", selector: { b: "2", a: "1" }, ports: [{ port: 80 }] } }),
  of("v1", "PodTemplate", { template }),
  of("v1", "ReplicationController", { spec: { replicas: 0, template } }),
  of("v1", "PersistentVolumeClaim", claim),
  of("v1", "PersistentVolume", { spec: { accessModes, capacity: { storage: "1Gi" }, hostPath: { path: "/data" } } }),
  of("v1", "Event", { involvedObject: { kind: "Pod", namespace: "default", name: "p" }, reason: "Seen", message: "m" }),
  of("apps/v1", "StatefulSet", { spec: { replicas: 0, selector, template } }),
  of("batch/v1", "CronJob", { spec: { schedule: "0 0 * * *", suspend: true, jobTemplate: { spec: job } } }),
  of("coordination.k8s.io/v1", "Lease", { spec: { holderIdentity: "me" } }),
  of("networking.k8s.io/v1", "Ingress", { spec: { defaultBackend: backend, rules: [{ host: "a.example.com" }] } }),
  of("networking.k8s.io/v1", "NetworkPolicy", { spec: { podSelector: selector } }),
  of("policy/v1", "PodDisruptionBudget", { spec: { minAvailable: "50%", selector } }),
  of("autoscaling/v2", "HorizontalPodAutoscaler", {
    spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "none" } },
  }),
  of("rbac.authorization.k8s.io/v1", "RoleBinding", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "reader" },
    subjects: [{ kind: "ServiceAccount", namespace: "default", name: "shown" }],
  }),
];
