import { createKubernetesClient, loadKubeConfig } from "@deploywright/kubernetes";
import type { Logger } from "@deploywright/operations";
import { createHealthChecks, createLeaderElector, runControllers, type LeaderTerm } from "@deploywright/runtime";
import { controllersOf, type Parts } from "../parts.js";
import { webhooksOf } from "../webhooks/paths.js";
import type { RunFlags } from "./flags.js";
import type { Listening } from "./listen.js";
import { createMetrics } from "./metrics.js";
import { healthPage, servePages } from "./monitoring-server.js";
import { serveWebhooks } from "./webhook-server.js";

/** Runs one replica until the signal aborts and its work has drained. */
export async function serve(parts: Parts, flags: RunFlags, logger: Logger, signal: AbortSignal): Promise<void> {
  const { name, kinds } = parts;
  const kubeConfig = loadKubeConfig(flags.access);
  const client = createKubernetesClient(kubeConfig, { logger });
  const namespace = flags.leaseNamespace ?? kubeConfig.namespace;
  const elector = flags.leaderElect ? createLeaderElector({ client, namespace, name, logger }) : undefined;
  const metrics = createMetrics(parts, elector);
  const controllers = controllersOf(parts, {
    client,
    logger,
    metrics: metrics.controllers,
    namespaces: flags.namespaces,
  });
  const health = createHealthChecks({ controllers, elector });

  const servers: Listening[] = [];
  const started = (serving: string, server: Listening): void => {
    servers.push(server);
    logger.info({ serving, port: server.port }, `Serving ${serving}`);
  };
  // First, and on every replica: the caches may need conversion before they can sync.
  if (flags.webhooks && kinds.some((kind) => webhooksOf(kind).length > 0)) {
    const { webhooks: address, certificateFolder } = flags;
    started(
      "webhooks",
      await serveWebhooks({ kinds, address, certificateFolder, logger, onAnswered: metrics.webhookAnswered }),
    );
  }
  const probes = new Map([
    ["/healthz", () => healthPage(health.liveness())],
    ["/readyz", () => healthPage(health.readiness())],
    ["/readyz/webhooks", () => healthPage({ ok: true, problems: [] })],
  ]);
  if (flags.probes) started("probes", await servePages(flags.probes, probes));
  if (flags.metrics) started("metrics", await servePages(flags.metrics, new Map([["/metrics", metrics.page]])));

  const { server } = kubeConfig.getCurrentCluster();
  logger.info({ server, namespaces: flags.namespaces ?? parts.namespaces }, `Starting ${name}`);
  const work = (stop: AbortSignal, term?: LeaderTerm): Promise<void> => runControllers(controllers, stop, term);
  await (elector ? elector.run(signal, work) : work(signal));
  // Last, as the controllers' own writes pass through the webhooks.
  await Promise.all([...servers.map((server) => server.close()), client.close()]);
}
