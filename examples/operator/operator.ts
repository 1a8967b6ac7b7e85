import { randomBytes } from "node:crypto";
import { defineController, defineKind, defineOperator, type ResourceOf } from "deploywright/operator";
import * as z from "zod";
import type { Buckets } from "./buckets.js";

const engine = z.enum(["16", "17"]);
const schedule = z.string().regex(/^\S+( \S+){4}$/);

export const Database = defineKind({
  group: "db.example.com",
  version: "v1",
  kind: "Database",
  names: { shortNames: ["db"] },
  spec: z.object({
    version: engine.default("17"),
    replicas: z.int().min(1).max(9).default(1),
    storageGi: z.int().min(1).max(4096).default(1),
    backup: z.object({ schedule: schedule.default("0 3 * * *") }).optional(),
    monitoring: z.boolean().default(false),
  }),
  status: z.object({ bucket: z.string(), host: z.string() }),
  columns: [{ name: "Replicas", jsonPath: ".spec.replicas" }],
  rules: [{ path: "spec.storageGi", rule: "self == oldSelf", message: "storage cannot be resized" }],
  validate: ({ metadata, spec }) => [
    spec.replicas % 2 === 0 && "replicas must be odd, so that there is a majority",
    !/^[a-z][-a-z0-9]{0,44}$/.test(metadata.name) && "the name must be a host name of at most 45 characters",
  ],
  versions: {
    v1alpha1: {
      spec: z.object({
        version: engine.default("17"),
        size: z.int().min(1).max(9).default(1),
        backupSchedule: schedule.optional(),
      }),
      up: ({ version, size, backupSchedule }) => ({
        version,
        replicas: size,
        backup: backupSchedule ? { schedule: backupSchedule } : undefined,
      }),
      down: ({ version, replicas, backup }) => ({ version, size: replicas, backupSchedule: backup?.schedule }),
    },
  },
});
export type Database = ResourceOf<typeof Database>;

const secrets = { apiVersion: "v1", kind: "Secret" };
const services = { apiVersion: "v1", kind: "Service" };
const statefulSets = { apiVersion: "apps/v1", kind: "StatefulSet" };
const budgets = { apiVersion: "policy/v1", kind: "PodDisruptionBudget" };
const cronJobs = { apiVersion: "batch/v1", kind: "CronJob" };
const serviceMonitors = { apiVersion: "monitoring.coreos.com/v1", kind: "ServiceMonitor" };

/** What a Database consists of. It is a plain function, so a test can call it. */
export function childrenOf({ metadata: { name }, spec }: Database, bucket: string) {
  const labels = { "app.kubernetes.io/name": "postgres", "app.kubernetes.io/instance": name };
  const metadata = { name, labels };
  const selector = { matchLabels: labels };
  const image = `postgres:${spec.version}`;
  const password = { secretKeyRef: { name, key: "password" } };

  const server = {
    name: "postgres",
    image,
    ports: [{ name: "sql", containerPort: 5432 }],
    env: [{ name: "POSTGRES_PASSWORD", valueFrom: password }],
    volumeMounts: [{ name: "data", mountPath: "/var/lib/postgresql/data", subPath: "data" }],
  };
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: `${spec.storageGi}Gi` } } };
  const statefulSet = {
    replicas: spec.replicas,
    serviceName: name,
    selector,
    template: { metadata: { labels }, spec: { containers: [server] } },
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
  };
  const dump = {
    name: "dump",
    image: `example.com/postgres-backup:${spec.version}`,
    args: ["--host", name, "--bucket", bucket],
    env: [{ name: "PGPASSWORD", valueFrom: password }],
  };
  const jobTemplate = { spec: { template: { spec: { restartPolicy: "OnFailure", containers: [dump] } } } };

  return [
    // The password is set when the Secret is created, and never again.
    {
      object: { ...secrets, metadata, stringData: { password: randomBytes(18).toString("hex") } },
      ignore: ["data.password"],
    },
    { ...services, metadata, spec: { clusterIP: "None", selector: labels, ports: [{ name: "sql", port: 5432 }] } },
    { ...statefulSets, metadata, spec: statefulSet },
    { ...budgets, metadata, spec: { maxUnavailable: 1, selector } },
    spec.backup && { ...cronJobs, metadata, spec: { schedule: spec.backup.schedule, jobTemplate } },
    spec.monitoring && { ...serviceMonitors, metadata, spec: { selector, endpoints: [{ port: "sql" }] } },
  ];
}

export const databaseOperator = (buckets: Buckets) =>
  defineOperator({
    name: "databases",
    controllers: [
      defineController({
        for: Database,
        owns: [secrets, services, statefulSets, budgets, cronJobs, { ...serviceMonitors, optional: true }],
        async reconcile(db) {
          const { name, namespace, uid } = db.metadata;
          const bucket = await buckets.ensure(uid);
          return { children: childrenOf(db, bucket), status: { bucket, host: `${name}.${namespace}.svc` } };
        },
        finalize: (db) => buckets.remove(db.metadata.uid),
      }),
    ],
  });
