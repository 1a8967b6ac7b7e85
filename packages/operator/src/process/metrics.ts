import type { LeaderElector, Metrics } from "@deploywright/runtime";
import { collectDefaultMetrics, Counter, exponentialBuckets, Gauge, Histogram, Registry } from "prom-client";
import type { Parts } from "../parts.js";
import type { Page } from "./monitoring-server.js";

export type ProcessMetrics = {
  readonly controllers: Metrics;
  webhookAnswered(this: void, path: string, code: number, seconds: number): void;
  page(this: void): Promise<Page>;
};

const RESULTS = ["success", "requeue_after", "error"];

/** The process's metrics, under controller-runtime's names and labels, so that its dashboards and alerts work. */
export function createMetrics({ name, controllers }: Parts, elector: LeaderElector | undefined): ProcessMetrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const described = (name: string, help: string, labelNames: string[]) => ({
    name,
    help,
    labelNames,
    registers: [registry],
  });
  const counter = (...description: Parameters<typeof described>) => new Counter(described(...description));
  const gauge = (...description: Parameters<typeof described>) => new Gauge(described(...description));
  const histogram = (...description: Parameters<typeof described>) =>
    new Histogram({ ...described(...description), buckets: exponentialBuckets(0.001, 2, 17) });

  const byController = ["controller"];
  const byQueue = ["name", "controller"];
  const reconciles = counter("controller_runtime_reconcile_total", "Reconciles, by result", ["controller", "result"]);
  const errors = counter("controller_runtime_reconcile_errors_total", "Failed reconciles", byController);
  const time = histogram("controller_runtime_reconcile_time_seconds", "Time per reconcile", byController);
  const workers = gauge("controller_runtime_max_concurrent_reconciles", "Workers", byController);
  const active = gauge("controller_runtime_active_workers", "Busy workers", byController);
  const depth = gauge("workqueue_depth", "Objects that wait for a worker", byQueue);
  const adds = counter("workqueue_adds_total", "Objects queued", byQueue);
  const retries = counter("workqueue_retries_total", "Retries of failed reconciles", byQueue);
  const waiting = histogram("workqueue_queue_duration_seconds", "Time in the queue", byQueue);
  const working = histogram("workqueue_work_duration_seconds", "Time with a worker", byQueue);
  const requests = counter("controller_runtime_webhook_requests_total", "Reviews, by HTTP status", ["webhook", "code"]);
  const latency = histogram("controller_runtime_webhook_latency_seconds", "Time per review", ["webhook"]);
  const leading = gauge("leader_election_master_status", "1 if this replica leads", ["name"]);

  const queue = (controller: string) => ({ name: controller, controller });
  // A rate misses the first event of a series that did not exist before it.
  for (const { name: controller, definition } of controllers) {
    for (const result of RESULTS) reconciles.inc({ controller, result }, 0);
    for (const metric of [errors, active]) metric.inc({ controller }, 0);
    for (const metric of [depth, adds, retries]) metric.inc(queue(controller), 0);
    workers.set({ controller }, definition.concurrency ?? 1);
  }
  return {
    controllers: {
      reconcileResult: (controller, result) => reconciles.inc({ controller, result }),
      reconcileError: (controller) => errors.inc({ controller }),
      reconcileDuration(controller, seconds) {
        time.observe({ controller }, seconds);
        working.observe(queue(controller), seconds);
      },
      activeWorkers: (controller, count) => active.set({ controller }, count),
      queueDepth: (controller, count) => depth.set(queue(controller), count),
      queueAdd: (controller) => adds.inc(queue(controller)),
      queueDuration: (controller, seconds) => waiting.observe(queue(controller), seconds),
      retry: (controller) => retries.inc(queue(controller)),
    },
    webhookAnswered(webhook, code, seconds) {
      requests.inc({ webhook, code });
      latency.observe({ webhook }, seconds);
    },
    async page() {
      if (elector) leading.set({ name }, Number(elector.status().leading));
      return { code: 200, type: registry.contentType, text: await registry.metrics() };
    },
  };
}
