// One replica for leader-election.test.ts. Its reconcile lasts until it is aborted, and journals its start and end.
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createKubernetesClient } from "deploywright/kubernetes";
import { createController, createLeaderElector } from "deploywright/runtime";

async function main({ KUBECONFIG = "", JOURNAL = "", IDENTITY: identity = "" }): Promise<void> {
  const kubeConfig = new (await import("@kubernetes/client-node")).KubeConfig();
  kubeConfig.loadFromFile(KUBECONFIG);
  const client = createKubernetesClient(kubeConfig);
  const shutdown = new AbortController();
  process.once("SIGTERM", () => shutdown.abort());
  const controller = createController({
    client,
    name: "replica",
    for: { apiVersion: "v1", kind: "ConfigMap", namespace: "default", fieldSelector: "metadata.name=work" },
    async reconcile(_, { signal }) {
      appendFileSync(JOURNAL, `start ${identity}\n`);
      await once(signal, "abort");
      appendFileSync(JOURNAL, `end ${identity}\n`);
    },
  });
  const elector = createLeaderElector({
    client,
    namespace: "default",
    name: "replicas",
    identity,
    leaseDurationMs: 9000,
  });
  console.log("standing");
  await elector.run(shutdown.signal, (signal) => controller.run(signal));
  await client.close();
}

void main(process.env);
