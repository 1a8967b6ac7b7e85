import { afterAll, afterEach, beforeAll } from "@jest/globals";
import { createEtcdClient } from "deploywright/etcd";
import { runDeploymentConfigControllers } from "deploywright/runtime";
import { simulateWorkloads } from "deploywright/testing";
import { type Etcd, startEtcd } from "../support/etcd.js";
import { eventually } from "../support/eventually.js";
import { testRolloutScenarios } from "../support/rollout-scenarios.js";

let etcd: Etcd;
let stages = 0;
let endStage: (() => Promise<void>) | undefined;

beforeAll(async () => void (etcd = await startEtcd()));
afterEach(() => endStage?.());
afterAll(() => etcd?.stop());

testRolloutScenarios(async () => {
  const client = createEtcdClient({ endpoints: etcd.endpoints, prefix: `/stage-${++stages}` });
  const stopping = new AbortController();
  const { signal } = stopping;
  const running = Promise.all([
    runDeploymentConfigControllers({ client, signal }),
    simulateWorkloads(client, { pods: () => "manual" }).run(signal),
  ]);
  endStage = async () => {
    stopping.abort();
    await running.finally(() => client.close());
  };
  return {
    client,
    namespace: "prod",
    now: Date.now,
    until: (check) => eventually(check, { intervalMs: 100, timeoutMs: 60_000 }),
  };
}, 10);
