import { describe, expect, test } from "@jest/globals";
import { rolloutStatus } from "deploywright";
import { createController } from "deploywright/runtime";
import {
  buildObject,
  checkConvergence,
  type ClusterReader,
  type ConvergenceScenario,
  createTestCluster,
  matchers,
} from "deploywright/testing";
import * as buggy from "./buggy-controller.js";
import { type Database, DATABASES, passwordIn, statefulSetFor } from "./database.js";
import * as fixed from "./fixed-controller.js";

expect.extend(matchers);

const database = (version: string): Database =>
  buildObject(DATABASES.apiVersion, DATABASES.kind, "orders", { spec: { version } });
const DATABASE = { ...DATABASES, namespace: "default", name: "orders" };
const STATEFUL_SET = { apiVersion: "apps/v1", kind: "StatefulSet", namespace: "default", name: "orders" };

async function passwordsAgree(cluster: Pick<ClusterReader, "list">): Promise<boolean> {
  const { items } = await cluster.list({ apiVersion: "v1", kind: "Secret" });
  return new Set(items.map(passwordIn)).size <= 1;
}

describe.each([
  ["buggy", buggy],
  ["fixed", fixed],
])("while nothing goes wrong, the %s controller", (_, { reconcileDatabase }) => {
  test("brings a database up, and would roll it for a new version", async () => {
    const cluster = createTestCluster({ objects: [database("16")] });
    cluster.run(
      createController<Database>({
        client: cluster.client,
        name: "databases",
        for: DATABASES,
        reconcile: (object, { client }) => reconcileDatabase(client, object),
      }),
    );
    await cluster.settle();

    const live = await cluster.admin.get(STATEFUL_SET);
    expect(rolloutStatus(live ?? {}).state).toBe("complete");
    expect(await passwordsAgree(cluster.admin)).toBe(true);
    const options = { fieldManager: "databases", owner: await cluster.admin.get(DATABASE) };
    expect(statefulSetFor(database("16"))).toPlanNoChange(live, options);
    expect(statefulSetFor(database("17"))).toPlanRollout(live, options);
    await cluster.close();
  });
});

const scenarioFor = ({ reconcileDatabase }: typeof fixed): ConvergenceScenario => ({
  objects: [database("16")],
  async reconcile(client) {
    const live = await client.get<Database>(DATABASE);
    if (live) await reconcileDatabase(client, live);
  },
  invariant: passwordsAgree,
  // A random password differs from run to run.
  ignore: [{ kind: "Secret", path: "data.PASSWORD" }],
  workloads: false,
});

describe("under faults", () => {
  test("the buggy controller locks its clients out", async () => {
    const { failures } = await checkConvergence(scenarioFor(buggy));
    expect(failures.map(({ message }) => message)).toContain(
      "With a crash after call 3 (create Secret default/orders-server):\nThe invariant returned false.",
    );
  }, 60_000);

  test("the fixed controller recovers from every one", async () => {
    await expect(scenarioFor(fixed)).toConverge();
  }, 60_000);
});
