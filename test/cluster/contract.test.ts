import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { deploymentConfigCrds, type FullClient } from "deploywright";
import { createEtcdClient } from "deploywright/etcd";
import { clientContract, type ControlPlane, startControlPlane } from "deploywright/testing";
import { testRegistry } from "../support/registry-cases.js";

const ports = ["delete", "updateStatus", "list", "watch", "patch", "dryRun"] as const;

let plane: ControlPlane;
let etcd: FullClient;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: ["garbagecollector"], crds: deploymentConfigCrds });
  etcd = createEtcdClient({ endpoints: [plane.etcdEndpoint], prefix: "/contract" });
}, 300_000);

afterAll(async () => {
  await etcd?.close();
  await plane?.stop();
});

describe.each([
  ["etcd", () => etcd],
  ["kube-apiserver", () => plane.client],
])("%s", (_, clientOf) => {
  test.each(clientContract({ ports }))("$name", ({ run }) => expect(run(clientOf())).resolves.toBeUndefined());
  describe("registry", () => {
    testRegistry(clientOf);
  });
});
