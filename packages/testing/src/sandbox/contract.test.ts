import { afterAll, beforeAll, expect, test } from "@jest/globals";
import type { ClusterClient } from "deploywright";
import { createKubernetesClient } from "deploywright/kubernetes";
import { clientContract, createTestCluster } from "deploywright/testing";

const cluster = createTestCluster();
let client: ClusterClient;

beforeAll(async () => {
  client = createKubernetesClient((await cluster.serve()).kubeConfig);
});

afterAll(async () => {
  await client.close();
  await cluster.close();
});

test.each(clientContract({ ports: ["delete", "updateStatus", "list", "watch", "patch", "dryRun"], timeoutMs: 20_000 }))(
  "through a sandbox, $name",
  ({ run }) => expect(run(client)).resolves.toBeUndefined(),
);
