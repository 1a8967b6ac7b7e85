import {
  attempt,
  type Catalog,
  catalogOrBuiltIn,
  formatQuantity,
  getIn,
  groupOf,
  kindIn,
  type KubeObject,
  type ObjectInput,
  printable,
  type Quantity,
  quantityOf,
  readQuantity,
  type Result,
} from "@deploywright/model";
import { describeObject, readList } from "../rollout/workload-input.js";
import { type Amounts, larger, minus, NO_AMOUNTS, plus, readAmounts } from "./amounts.js";
import {
  type Footprint,
  type FootprintChange,
  footprintChange,
  peakDelta,
  type ResourceOptions,
  settledDelta,
} from "./footprint.js";
import { isInScope, scopesOf } from "./scopes.js";

/** One entry of one ResourceQuota that is in a change's way. */
export type QuotaShortfall = {
  quota: string;
  /** As the quota names it, such as `requests.cpu` or `pods`. */
  resource: string;
  /**
   * `exceeded`: the finished change does not fit. `surge`: it does, but its rollout can need more on the way.
   * `unspecified`: the quota refuses pods with a container that does not state this resource.
   */
  problem: "exceeded" | "surge" | "unspecified";
  /** What the change adds: at its peak for `surge`, else once it is over. */
  needed: string;
  /** What the quota has left. */
  available: string;
  message: string;
};

/** Whether a change fits its namespace's quotas. */
export type QuotaFit = {
  /** The finished change fits. */
  fits: boolean;
  /** So does every moment of its rollout. If only this is false, the rollout may be slow, or stall. */
  fitsAtPeak: boolean;
  shortfalls: QuotaShortfall[];
};

const ONE = /* @__PURE__ */ readQuantity(1);
const COMPUTE = ["cpu", "memory", "ephemeral-storage"];
const MUST_BE_STATED = /^(?:(requests|limits)\.)?(cpu|memory)$/;
const COUNTED_BY_PLAIN_NAME = ["configmaps", "secrets", "services", "persistentvolumeclaims", "replicationcontrollers"];

/**
 * Whether replacing `live` with `desired` fits the ResourceQuotas of its namespace: pod resources, pod counts and
 * the object's own count, each under the quota's scopes. Using less always fits, even in a quota that is overdrawn.
 *
 * Caveats: it leaves out pods that are terminating or belong to an unfinished earlier rollout, what admission adds
 * (injected sidecars, a RuntimeClass's overhead, a default priority class), and storage quotas.
 */
export function quotaFit(
  desired: object,
  live: object | null | undefined,
  quotas: readonly object[],
  options: ResourceOptions = {},
): Result<QuotaFit> {
  return attempt(() => {
    const change = footprintChange(desired, live, options);
    const namespace = getIn(desired, ["metadata", "namespace"]) ?? getIn(live, ["metadata", "namespace"]);
    const created = live == null ? objectCount(desired, catalogOrBuiltIn(options.catalog)) : NO_AMOUNTS;
    const shortfalls = readList(quotas, "quotas")
      .filter(({ metadata }) => !namespace || !metadata.namespace || metadata.namespace === namespace)
      .flatMap((quota) => shortfallsIn(quota, change, created));
    return { fits: shortfalls.every(({ problem }) => problem === "surge"), fitsAtPeak: !shortfalls.length, shortfalls };
  });
}

function objectCount({ apiVersion, kind }: ObjectInput, catalog: Catalog): Amounts {
  if (typeof apiVersion !== "string" || kind === undefined) return NO_AMOUNTS;
  const resource = [kindIn(catalog, apiVersion, kind).plural, groupOf(apiVersion)].filter(Boolean).join(".");
  // A pod is counted by its footprint.
  if (resource === "pods") return NO_AMOUNTS;
  const names = [`count/${resource}`, ...(COUNTED_BY_PLAIN_NAME.includes(resource) ? [resource] : [])];
  return new Map(names.map((name) => [name, ONE]));
}

/** One pod's charge under every name that a quota may use for it. */
function chargeOf({ pod }: Footprint): Amounts {
  const charge = new Map<string, Quantity>().set("pods", ONE).set("count/pods", ONE);
  for (const [name, amount] of pod.requests) {
    charge.set(`requests.${name}`, amount);
    if (COMPUTE.includes(name) || name.startsWith("hugepages-")) charge.set(name, amount);
  }
  for (const [name, amount] of pod.limits) if (COMPUTE.includes(name)) charge.set(`limits.${name}`, amount);
  return charge;
}

function shortfallsIn(quota: KubeObject, change: FootprintChange, created: Amounts): QuotaShortfall[] {
  const subject = describeObject({ ...quota, kind: "ResourceQuota" });
  const read = (...path: string[]): Amounts => readAmounts(getIn(quota, path), { subject, path: path.join(".") });
  const hard = getIn(quota, ["spec", "hard"]) == null ? read("status", "hard") : read("spec", "hard");
  const left = larger(minus(hard, read("status", "used")), NO_AMOUNTS);

  const scopes = scopesOf(quota);
  const counts = (pods: Footprint): boolean => pods.count > 0 && scopes.every((scope) => isInScope(scope, pods));
  const charge = (pods: Footprint): Amounts => (counts(pods) ? chargeOf(pods) : NO_AMOUNTS);
  const needs = (delta: typeof peakDelta): Amounts =>
    plus(delta(change, charge(change.before), charge(change.after)), scopes.length ? NO_AMOUNTS : created);
  const settled = needs(settledDelta);
  const peak = needs(peakDelta);
  const makesPods = counts(change.after) && (change.replacement || change.after.count > change.before.count);

  return [...hard.keys()].flatMap((resource) => {
    const room = left.get(resource)!;
    const shortfall = (problem: QuotaShortfall["problem"], need = quantityOf(0n)): QuotaShortfall[] => {
      const needed = formatQuantity(need);
      const available = formatQuantity(room);
      const why = {
        unspecified: `every container must state ${resource}. Set it, or add a LimitRange with a default.`,
        exceeded: `the change needs ${needed} more ${resource}, and ${available} is left.`,
        surge: `the rollout can need ${needed} more ${resource} at its peak, and ${available} is left.`,
      }[problem];
      const message = printable(`${subject}: ${why}`);
      return [{ quota: quota.metadata.name, resource, problem, needed, available, message }];
    };
    const exceeds = (needed: Amounts): boolean => (needed.get(resource)?.nanos ?? 0n) > room.nanos;
    if (makesPods && isUnstated(resource, change.after)) return shortfall("unspecified", settled.get(resource));
    if (exceeds(settled)) return shortfall("exceeded", settled.get(resource));
    return exceeds(peak) ? shortfall("surge", peak.get(resource)) : [];
  });
}

function isUnstated(resource: string, { pod }: Footprint): boolean {
  const [, side = "requests", name] = MUST_BE_STATED.exec(resource) ?? [];
  // The server does not ask this of containers in a pod that has resources of its own.
  if (name === undefined || pod.podLevel.requests.size + pod.podLevel.limits.size > 0) return false;
  return pod.containers.some((container) => !container[side as "requests" | "limits"].has(name));
}
