import {
  groupOf,
  isObject,
  type Kind,
  type KubeObject,
  type ObjectMeta,
  servedKindOf,
  withDefaults,
} from "@deploywright/model";
import type { Propagation } from "@deploywright/operations";
import type { Transaction } from "../backend/backend.js";
import type { Store } from "../store.js";
import type { WriteRequest } from "../write/request.js";
import { daemonSet, deployment } from "./apps.js";
import { job } from "./job.js";
import { pod } from "./pod.js";
import { service } from "./service.js";

/** Each field with the text that it has when absent, or with how to read it. */
export type SelectableFields = Readonly<Record<string, string | ((object: KubeObject) => string)>>;

/** What the server does with one kind beyond defaults and validation. Hooks edit their first argument in place. */
export interface ServerRules<T = KubeObject> {
  /** Served as a CustomResourceDefinition would serve it. A status write then changes no metadata at all. */
  readonly isCustom?: boolean;
  readonly createsOnUpdate?: boolean;
  readonly needsResourceVersion?: boolean;
  /** What a delete does when it names no propagation. Default Background. */
  readonly propagation?: Propagation;
  /** A delete always marks it as terminating first, which watchers see. */
  readonly isGraceful?: boolean;
  /** A finalizer that one of the cluster's controllers lifts, which the store does at once. */
  readonly protection?: string;
  /** The metadata that a status write cannot change. */
  readonly statusIgnores?: readonly (keyof ObjectMeta)[];
  /** A top-level field that the server writes as null when it is absent. */
  readonly nullable?: string;
  /** Besides metadata.name and metadata.namespace. */
  readonly selectableFields?: SelectableFields;
  /** Runs before managedFields are worked out, so the writer is credited with what it adds. */
  decode?(object: T): void;
  prepareCreate?(object: T, request: WriteRequest): void;
  prepareUpdate?(next: T, current: T): void;
  prepareStatus?(next: T, current: T): void;
  /** Whether an update raises the generation though the spec is the same. */
  startsGeneration?(next: T, current: T): boolean;
  /** Picks what no two objects may share, and returns the writes that claim it and free what `current` had. */
  allocate?(next: T | undefined, current: T | undefined, store: Store): Promise<Transaction>;
}

const CREATES_ON_UPDATE: ServerRules = { createsOnUpdate: true };
const ROLE: ServerRules = { createsOnUpdate: true, nullable: "rules" };
const CUSTOM: ServerRules = { isCustom: true, needsResourceVersion: true };
const REPLICA_COUNT = { "status.replicas": "0" };
const EVENT_FIELDS = ["kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"]
  .map((field) => `involvedObject.${field}`)
  .concat("reason", "reportingComponent", "type");

const RULES = new Map<string, ServerRules>([
  ["/Endpoints", CREATES_ON_UPDATE],
  ["/Event", { createsOnUpdate: true, selectableFields: Object.fromEntries(EVENT_FIELDS.map((field) => [field, ""])) }],
  ["/LimitRange", CREATES_ON_UPDATE],
  [
    "/Namespace",
    {
      selectableFields: { "status.phase": "" },
      prepareCreate(namespace) {
        namespace.status = { phase: "Active" };
        // A generated name was not known when the request was decoded.
        (namespace.metadata.labels ??= {})["kubernetes.io/metadata.name"] = namespace.metadata.name;
      },
      // Its finalizers have a subresource of their own.
      prepareUpdate: (next, current) => void (next.spec = current.spec),
    },
  ],
  ["/Node", { selectableFields: { "spec.unschedulable": "false" } }],
  [
    "/PersistentVolumeClaim",
    {
      protection: "kubernetes.io/pvc-protection",
      prepareCreate: (claim) => void (claim.status = { phase: "Pending" }),
    },
  ],
  ["/Pod", pod],
  ["/ReplicationController", { propagation: "Orphan", selectableFields: REPLICA_COUNT }],
  ["/Secret", { selectableFields: { type: "" } }],
  ["/Service", service],
  ["apiextensions.k8s.io/CustomResourceDefinition", { needsResourceVersion: true }],
  ["apps/DaemonSet", daemonSet],
  ["apps/Deployment", deployment],
  ["apps/ReplicaSet", { selectableFields: REPLICA_COUNT }],
  ["autoscaling/HorizontalPodAutoscaler", { prepareCreate: nullMetrics, prepareStatus: nullMetrics }],
  ["batch/Job", job],
  ["coordination.k8s.io/Lease", { createsOnUpdate: true, needsResourceVersion: true }],
  ["policy/PodDisruptionBudget", { needsResourceVersion: true }],
  ["rbac.authorization.k8s.io/ClusterRole", ROLE],
  ["rbac.authorization.k8s.io/ClusterRoleBinding", CREATES_ON_UPDATE],
  ["rbac.authorization.k8s.io/Role", ROLE],
  ["rbac.authorization.k8s.io/RoleBinding", CREATES_ON_UPDATE],
]);

function nullMetrics({ apiVersion, status }: KubeObject): void {
  if (apiVersion === "autoscaling/v2" && isObject(status)) status.currentMetrics ??= null;
}

export function serverRulesOf({ apiVersion, kind }: { apiVersion: string; kind: string }): ServerRules {
  // Rules are written against a checked shape, which a version that we do not know lacks.
  if (servedKindOf(apiVersion, kind).isCustom) return CUSTOM;
  return RULES.get(`${groupOf(apiVersion)}/${kind}`) ?? {};
}

/** The status of a new object: the zero value of a built-in kind's, and none for a custom kind. */
export function emptyStatusOf({ schema, hasStatus }: Kind): unknown {
  const status = schema.fields.get("status");
  return hasStatus && status?.always ? withDefaults({}, status.schema) : undefined;
}
