import { expect, test } from "@jest/globals";
import { defineKind, defineOperator } from "deploywright/operator";
import { createTestCluster } from "deploywright/testing";
import { z } from "zod";

const Site = defineKind({ group: "example.com", version: "v1", kind: "Site", spec: z.object({ page: z.string() }) });
const configMaps = { apiVersion: "v1", kind: "ConfigMap" };
const ref = { ...Site, namespace: "default", name: "site" };

/** A resource's whole life, with a fault at one write. Gives whether there were that many writes. */
async function live(fault, match) {
  const buckets = new Set();
  const controller = {
    for: Site,
    owns: [configMaps],
    reconcile({ metadata, spec }) {
      buckets.add(metadata.uid);
      return { children: [{ ...configMaps, metadata: { name: spec.page } }] };
    },
    finalize: ({ metadata }) => buckets.delete(metadata.uid),
  };
  const operator = defineOperator({ name: "sites", controllers: [controller] });
  const objects = [Site.build({ namespace: "default", name: "site" }, { page: "home" })];
  const cluster = createTestCluster({ ...operator.serverOptions, objects });
  cluster.inject(match, fault);
  try {
    cluster.run(operator.controllers({ client: cluster.client })[0]);
    for (const page of ["home", "shop"]) {
      await cluster.admin.patch(ref, { spec: { page } }, { type: "merge" });
      await cluster.advance(5000);
      const { metadata, status } = await cluster.admin.get(ref);
      expect(status.conditions).toMatchObject([{ status: "True", observedGeneration: metadata.generation }]);
      expect((await cluster.admin.list(configMaps)).items).toMatchObject([{ metadata: { name: page } }]);
    }
    await cluster.admin.delete(ref);
    await cluster.advance(5000);
    expect([await cluster.admin.get(ref), buckets.size]).toEqual([undefined, 0]);
    return cluster.calls.some((call) => call.fault === fault);
  } finally {
    await cluster.close();
  }
}

test.each(["lostReply", "serverError"])("it converges, and leaks nothing, with a %s at any write", async (fault) => {
  const writes = [
    { verb: "update", kind: "Site" },
    { verb: "updateStatus", kind: "Site" },
    { verb: "create", kind: "ConfigMap" },
    { verb: "delete", kind: "ConfigMap" },
  ];
  for (const write of writes) {
    let skip = 0;
    while (await live(fault, { ...write, skip })) skip++;
    expect(skip).toBeGreaterThan(0);
  }
});
