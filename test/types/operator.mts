// One schema types everything. Nothing here runs.
import type { V1Deployment } from "@kubernetes/client-node";
import { type } from "arktype";
import { createMemoryClient } from "deploywright/memory";
import { defineController, defineKind, defineOperator, type ResourceOf } from "deploywright/operator";
import { createController, createInformer, setStatus } from "deploywright/runtime";
import { z } from "zod";

const names = { group: "example.com", version: "v1" };
const Shop = defineKind({
  ...names,
  kind: "Shop",
  spec: z.object({ replicas: z.int().default(1), title: z.string(), port: z.string().transform(Number).optional() }),
  status: z.object({
    readyReplicas: z.int(),
    phase: z.enum(["Open", "Closed"]),
    tills: z.array(z.object({ name: z.string(), cash: z.int().optional() })),
    notes: z.record(z.string(), z.string()),
    raw: z.json(),
  }),
  // @ts-expect-error A misspelt field of the spec.
  validate: (shop) => shop.spec.replica > 1 && "too many",
  versions: {
    v1alpha1: {
      spec: z.object({ name: z.string() }),
      up: ({ name }) => ({ title: name }),
      // @ts-expect-error The older version's field is missing.
      down: ({ title }) => ({ title }),
    },
  },
});
const Till = defineKind({ ...names, kind: "Till", scope: "Cluster", spec: type({ size: "number.integer = 1" }) });
type Shop = ResourceOf<typeof Shop>;

const client = createMemoryClient();
const where = { namespace: "default", name: "corner" };

export async function reads(): Promise<unknown[]> {
  const shop: Shop = (await client.get({ ...Shop, ...where }))!;
  const listed: Shop[] = (await client.list(Shop)).items;
  const size: number | undefined = (await client.list({ ...Till, labelSelector: "a=b" })).items[0]?.spec.size;
  const defaulted: number = shop.spec.replicas;
  const untransformed: string | undefined = shop.spec.port;
  const cached: number | undefined = createInformer({ client, query: Shop }).get(where)?.spec.replicas;
  return [
    [listed, size, defaulted, untransformed, cached],
    // @ts-expect-error A misspelt field.
    shop.spec.titel,
    // @ts-expect-error A status field may not have been written yet.
    shop.status!.readyReplicas + 1,
    client.create(Shop.build(where, { title: "Corner" })),
    // @ts-expect-error A required field is missing.
    Shop.build(where, {}),
    setStatus(client, shop, { readyReplicas: 3, conditions: [{ type: "Open", status: true, reason: "Daytime" }] }),
    // @ts-expect-error A misspelt field.
    setStatus(client, shop, { redyReplicas: 3 }),
    // @ts-expect-error A wrong type.
    setStatus(client, shop, { readyReplicas: "three" }),
    createController({
      client,
      name: "plain",
      for: Shop,
      async reconcile({ spec }, context) {
        const sizes: number[] = (await context.client.list(Till)).items.map((till) => till.spec.size);
        return { requeueAfterMs: spec.replicas + sizes.length };
      },
    }),
  ];
}

const page = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "page" }, data: {} };
declare const web: V1Deployment;
declare const tills: { name: string }[];
declare const notes: Record<string, string>;

export const operator = defineOperator({
  name: "shops",
  kinds: [Till],
  controllers: [
    defineController({
      for: Shop,
      owns: [Till, { apiVersion: "v1", kind: "ConfigMap", optional: true }],
      async reconcile(shop, { observed }) {
        const uid: string = shop.metadata.uid;
        if (observed.length === 0) return { requeueAfterMs: 1000 };
        if (uid) return { status: { phase: "Closed", tills, notes } };
        return {
          children: [page, { object: page, ignore: ["data"] }, shop.spec.replicas > 1 && page, shop.spec.title && page],
          status: {
            phase: "Open",
            tills: [{ name: "a" }],
            conditions: [{ type: "Open", status: true, reason: "Day" }],
          },
        };
      },
      finalize: (shop) => shop.metadata.namespace.length,
    }),
    defineController({ for: Till, reconcile() {} }),
    defineController({
      for: { apiVersion: "a.b/v1", kind: "C" },
      reconcile: () => ({ status: { any: { thing: 1 } } }),
    }),
    defineController({
      for: Shop,
      reconcile: (shop) => ({ children: [], status: { readyReplicas: shop.spec.replicas } }),
    }),
    defineController({
      for: Shop,
      reconcile: ({ spec, status }) => ({
        children: [web, { object: spec.replicas > 1 && web, rolloutTriggers: "auto" }],
        status: { ...status, raw: { any: [1] } },
      }),
    }),
    // @ts-expect-error A misspelt field of the result.
    defineController({ for: Shop, reconcile: () => ({ childern: [], requeueAfterMs: 1 }) }),
    // @ts-expect-error A misspelt option of a child.
    defineController({ for: Shop, reconcile: () => ({ children: [{ object: page, ignor: ["data"] }] }) }),
    // @ts-expect-error A misspelt field beside a right one.
    defineController({
      for: Shop,
      reconcile: (shop) => ({ status: { phase: "Open", redyReplicas: shop.spec.replicas } }),
    }),
    // @ts-expect-error The same, deep inside and in an async function.
    defineController({ for: Shop, reconcile: async () => ({ status: { tills: [{ name: "a", cahs: 1 }] } }) }),
    // @ts-expect-error A wrong type.
    defineController({ for: Shop, reconcile: () => ({ status: { readyReplicas: "three" } }) }),
    // @ts-expect-error A misspelt field of the spec.
    defineController({ for: Shop, reconcile: (shop) => ({ requeueAfterMs: shop.spec.replica }) }),
  ],
});
