import { once } from "node:events";
import { createKubernetesClient } from "deploywright/kubernetes";
import { createHealthChecks, createLeaderElector } from "deploywright/runtime";
import { Registry } from "prom-client";
import { createWebAppController } from "./controller.js";
import { logger, monitoringServer, prometheusMetrics } from "./monitoring.js";

const { KUBECONFIG, KUBERNETES_SERVICE_HOST, NAMESPACE: namespace = "web-apps", HOST, PORT = "8080" } = process.env;

async function loadKubeConfig() {
  const kubeConfig = new (await import("@kubernetes/client-node")).KubeConfig();
  if (KUBECONFIG) kubeConfig.loadFromFile(KUBECONFIG);
  else if (KUBERNETES_SERVICE_HOST) kubeConfig.loadFromCluster();
  else throw new Error("Set KUBECONFIG to the kubeconfig file of the cluster to run against.");
  return kubeConfig;
}

async function main(): Promise<void> {
  const shutdown = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => shutdown.abort());

  const client = createKubernetesClient(await loadKubeConfig(), { logger });
  const registry = new Registry();
  const controller = createWebAppController({ client, namespace, logger, metrics: prometheusMetrics(registry) });
  const elector = createLeaderElector({ client, namespace, name: "web-apps", logger });
  const server = monitoringServer(registry, createHealthChecks({ controllers: [controller], elector }));
  await once(server.listen(Number(PORT), HOST), "listening");
  logger.info({ address: server.address() }, "Serving /metrics, /readyz and /healthz");

  try {
    await elector.run(shutdown.signal, (signal) => controller.run(signal));
  } finally {
    server.close().closeAllConnections();
    await client.close();
  }
}

main().catch((error: unknown) => {
  logger.error({}, String(error));
  // At once: work that outlived its lease may still be running.
  process.exit(1);
});
