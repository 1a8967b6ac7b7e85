import { once } from "node:events";
import { DeploywrightError, hasReason, type Pod } from "@deploywright/model";
import {
  type Clock,
  type Logger,
  onAbort,
  type Ports,
  silentLogger,
  sleep,
  systemClock,
} from "@deploywright/operations";
import { syncDaemonSet } from "./daemon-set.js";
import { syncDeployment } from "./deployment/deployment.js";
import { syncJob } from "./job.js";
import type { PodRule } from "./kubelet/behavior.js";
import { syncPod } from "./kubelet/kubelet.js";
import { isRefusal } from "./pods.js";
import { syncReplicas } from "./replicas.js";
import { type KindRef, NODE, POD, REPLICA_SET, Round, type Subject } from "./round.js";
import { syncStatefulSet } from "./stateful-set.js";

const RETRY_MS = 1000;

/** Options of {@link simulateWorkloads}. */
export type SimulationOptions = {
  /** What becomes of each pod. */
  readonly pods?: PodRule | undefined;
  /** `false` runs the kubelet alone, for a control plane that has real controllers. */
  readonly controllers?: boolean;
  /** Default: the client's `clock` property if it has one, else the system's. */
  readonly clock?: Clock;
  /** Hears of writes that were refused, and of the failures that `run` retries. */
  readonly logger?: Logger;
};

/** What one turn of a {@link WorkloadSimulation} did. Times are the clock's, and Infinity for never. */
export type SimulationStep = {
  /** Whether it wrote anything. If so, another turn may have more to do. */
  changed: boolean;
  /** When the first wait for a pod's `afterMs` or a workload's minReadySeconds ends. */
  waitEndsAt: number;
  /** When the first progress deadline or activeDeadlineSeconds passes. */
  deadlineAt: number;
};

/** Stand-ins for Kubernetes' workload controllers and kubelet. */
export interface WorkloadSimulation {
  /** Gives each controller one turn. */
  step(options?: { signal?: AbortSignal }): Promise<SimulationStep>;
  /** Follows the cluster until the signal aborts. */
  run(signal: AbortSignal): Promise<void>;
}

type SimulatedController = readonly [kind: KindRef, sync: (round: Round, object: never) => Promise<void>];

const WORKLOAD_CONTROLLERS: readonly SimulatedController[] = [
  [{ apiVersion: "apps/v1", kind: "Deployment" }, syncDeployment],
  [REPLICA_SET, syncReplicas],
  [{ apiVersion: "v1", kind: "ReplicationController" }, syncReplicas],
  [{ apiVersion: "apps/v1", kind: "StatefulSet" }, syncStatefulSet],
  [{ apiVersion: "apps/v1", kind: "DaemonSet" }, syncDaemonSet],
  [{ apiVersion: "batch/v1", kind: "Job" }, syncJob],
];

/**
 * Gives Deployments, ReplicaSets, ReplicationControllers, StatefulSets, DaemonSets and Jobs their pods and status, on
 * any client. Run one simulation for each store. It differs from a real cluster here:
 * - Template hashes have other values, and so do the names of ReplicaSets and revisions.
 * - Controllers take turns in a fixed order, which is one of those that a real cluster can show.
 * - Only a DaemonSet's pods have a `nodeName`. They go by the Nodes' labels and taints, or to three imaginary nodes.
 * - Pods have no IP, are deleted at once, and start without the ConfigMaps, Secrets or volumes that they name. All of a
 *   pod's containers share one outcome. Workloads get 2,000 pods in all, then `FailedCreate`.
 * - In a test cluster, its status writes have no entries in managedFields. It records only Warnings, each once.
 * - A StatefulSet's claims stay Pending, and keep the retention policy of their creation. `maxUnavailable` is ignored.
 * - Jobs have no indexed completion, failure or success policy, TTL or delay between retries, and count the pods that exist.
 */
export function simulateWorkloads(
  client: Ports & { readonly clock?: Clock },
  options: SimulationOptions = {},
): WorkloadSimulation {
  const { clock = client.clock ?? systemClock, logger = silentLogger } = options;
  const controllers: SimulatedController[] = [
    ...(options.controllers === false ? [] : WORKLOAD_CONTROLLERS),
    [POD, (round, pod: Pod) => syncPod(round, pod, options.pods)],
  ];

  async function step({ signal }: { signal?: AbortSignal } = {}): Promise<SimulationStep> {
    const round = new Round(client, clock.now(), signal);
    for (const [kind, sync] of controllers) {
      for (const object of await round.all<Subject>(kind)) {
        try {
          await sync(round, object as never);
        } catch (error) {
          if (hasReason(error, "Conflict", "NotFound")) round.changes++;
          else if (isRefusal(error) && kind !== POD)
            logger.warn({ err: error }, "a simulated controller's write was refused");
          else throw error;
        }
      }
    }
    return { changed: round.changes > 0, waitEndsAt: round.waitEndsAt, deadlineAt: round.deadlineAt };
  }

  async function run(signal: AbortSignal): Promise<void> {
    const stopped = new AbortController();
    let woken = new AbortController();
    const stop = (): void => [stopped, woken].forEach((controller) => controller.abort());
    const retry = async (error: unknown): Promise<void> => {
      if (stopped.signal.aborted) return;
      logger.warn({ err: error }, "the simulation will try again");
      await sleep(clock, RETRY_MS, stopped.signal);
    };
    const follow = async (kind: KindRef): Promise<void> => {
      while (!stopped.signal.aborted) {
        try {
          for await (const { type } of client.watch(kind, { signal: stopped.signal }))
            if (type !== "BOOKMARK") woken.abort();
          // Only a closed client ends a watch by itself.
          return stop();
        } catch (error) {
          await retry(error);
          woken.abort();
        }
      }
    };

    if (signal.aborted) return;
    const detach = onAbort(signal, stop);
    const watches = [...controllers.map(([kind]) => kind), NODE].map(follow);
    try {
      while (!stopped.signal.aborted) {
        woken = new AbortController();
        try {
          const { changed, waitEndsAt, deadlineAt } = await step({ signal: stopped.signal });
          if (!changed) await sleepUntil(clock, Math.min(waitEndsAt, deadlineAt), woken.signal);
        } catch (error) {
          if (!(error instanceof DeploywrightError && error.retryable) && !stopped.signal.aborted) throw error;
          await retry(error);
        }
      }
    } finally {
      detach();
      stop();
      await Promise.all(watches);
    }
  }

  return { step, run };
}

async function sleepUntil(clock: Clock, time: number, signal: AbortSignal): Promise<void> {
  if (time < Infinity) await sleep(clock, time - clock.now(), signal);
  else if (!signal.aborted) await once(signal, "abort");
}
