import { createServer, type Server } from "node:http";
import type { Logger } from "deploywright";
import type { HealthChecks, Metrics } from "deploywright/runtime";
import { Counter, Gauge, Histogram, type Registry } from "prom-client";

export function prometheusMetrics(registry: Registry): Metrics {
  const common = { registers: [registry], labelNames: ["controller"] };
  const depth = new Gauge({ ...common, name: "workqueue_depth", help: "Objects that wait for a worker" });
  const retries = new Counter({ ...common, name: "workqueue_retries_total", help: "Retries of failed reconciles" });
  const time = new Histogram({ ...common, name: "reconcile_time_seconds", help: "Time per reconcile" });
  const errors = new Counter({
    ...common,
    labelNames: ["controller", "reason"],
    name: "reconcile_errors_total",
    help: "Failed reconciles",
  });
  return {
    queueDepth: (controller, count) => depth.set({ controller }, count),
    reconcileDuration: (controller, seconds) => time.observe({ controller }, seconds),
    reconcileError: (controller, reason) => errors.inc({ controller, reason }),
    retry: (controller) => retries.inc({ controller }),
  };
}

/** Serves /metrics, /readyz and /healthz. */
export function monitoringServer(registry: Registry, health: HealthChecks): Server {
  return createServer(async ({ url }, response) => {
    if (url === "/metrics")
      return response.setHeader("content-type", registry.contentType).end(await registry.metrics());
    const result = url === "/readyz" ? health.readiness() : url === "/healthz" ? health.liveness() : undefined;
    if (result === undefined) return response.writeHead(404).end();
    return response.writeHead(result.ok ? 200 : 503).end(result.ok ? "ok" : result.problems.join("\n"));
  });
}

const lineAt = (level: string) => (fields: object, msg: string) =>
  console.log(JSON.stringify({ time: new Date(), level, msg, ...fields }));

/** A pino logger fits here as it is. */
export const logger: Logger = { debug() {}, info: lineAt("info"), warn: lineAt("warn"), error: lineAt("error") };
