import { expect, test } from "@jest/globals";
import { createTestCluster } from "deploywright/testing";
import { childrenOf, Database, databaseOperator } from "./operator.js";

const metadata = { namespace: "shop", name: "orders" };

function fakeBuckets() {
  const names = new Set<string>();
  return {
    names,
    async ensure(id: string) {
      names.add(id);
      return `db-${id}`;
    },
    async remove(id: string) {
      names.delete(id);
    },
  };
}

test("only a Database with a backup has a CronJob", () => {
  const hasCronJob = (db: Database) => childrenOf(db, "bucket").some((child) => child?.kind === "CronJob");
  expect(hasCronJob(Database.build(metadata, {}))).toBe(false);
  expect(hasCronJob(Database.build(metadata, { backup: {} }))).toBe(true);
});

test("a Database becomes Ready, and takes its bucket with it", async () => {
  const buckets = fakeBuckets();
  const operator = databaseOperator(buckets);
  const cluster = createTestCluster(operator.serverOptions);
  for (const controller of operator.controllers({ client: cluster.client })) cluster.run(controller);

  await expect(cluster.admin.create(Database.build(metadata, { replicas: 2 }))).rejects.toThrow("must be odd");
  await cluster.admin.create({ ...Database, apiVersion: "db.example.com/v1alpha1", metadata, spec: { size: 3 } });
  await cluster.settle();
  const db = await cluster.admin.get({ ...Database, ...metadata });
  expect(db).toMatchObject({ spec: { replicas: 3 }, status: { conditions: [{ type: "Ready", status: "True" }] } });
  expect(buckets.names.size).toBe(1);

  await cluster.admin.delete({ ...Database, ...metadata });
  await cluster.settle();
  expect(buckets.names.size).toBe(0);
  await cluster.close();
});
