// The CPU of an operator by definition, beside the same controller written on createController, at 5,000 resources.
// Each runs in a process of its own against a real server, from an empty cluster to rest and then from a restart to rest.
import { type KubeObject, readinessOf, reconcileAll } from "deploywright";
import { createKubernetesClient, loadKubeConfig } from "deploywright/kubernetes";
import { defineController, defineKind, defineOperator, type ResourceOf } from "deploywright/operator";
import {
  type Controller,
  type ControllerOptions,
  createController,
  setStatus,
  withFinalizer,
} from "deploywright/runtime";
import { startControlPlane } from "deploywright/testing";
import { z } from "zod";
import { inFlight } from "./runtime/fleet.js";
import { cpuTimer, forkSelf, median, nextMessage } from "./runtime/measure.js";

const COUNT = Number(process.env.COUNT ?? 5000);
const CONCURRENCY = 8;
/** A restart is short, so one alone says little. */
const RESTARTS = 7;

const Site = defineKind({
  group: "example.com",
  version: "v1",
  kind: "Site",
  spec: z.object({ title: z.string().default("Hello") }),
  status: z.object({ url: z.string() }),
});
type Site = ResourceOf<typeof Site>;
type Host = Parameters<ReturnType<typeof defineOperator>["controllers"]>[0]["client"] & ControllerOptions["client"];

const owns = [
  { apiVersion: "v1", kind: "ConfigMap" },
  { apiVersion: "v1", kind: "Secret" },
];
const childrenOf = ({ metadata: { name }, spec }: Site): KubeObject[] => [
  { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { title: spec.title } },
  { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData: { token: name } },
];
const statusOf = ({ metadata }: Site) => ({ url: `https://${metadata.name}.example.com` });

function byDefinition(client: Host, namespace: string): Controller {
  const controller = defineController({
    for: Site,
    owns,
    concurrency: CONCURRENCY,
    reconcile: (site) => ({ children: childrenOf(site), status: statusOf(site) }),
    finalize() {},
  });
  return defineOperator({ name: "sites", controllers: [controller] }).controllers({
    client,
    namespaces: [namespace],
  })[0] as Controller;
}

/** It makes the same writes: a finalizer, the children, a status with Ready, and an Event. */
function byHand(client: Host, namespace: string): Controller {
  return createController({
    client,
    name: "site",
    for: { ...Site, namespace },
    owns,
    concurrency: CONCURRENCY,
    skipStatusChanges: true,
    reconcile: (found, { client, recordEvent }) =>
      withFinalizer(client, found, "sites.example.com/site", {
        async apply(site) {
          const result = await reconcileAll(client, childrenOf(site), { owner: site, prune: true, pruneKinds: owns });
          if (!result.ok) throw result.error;
          const status = result.results.every(
            (each) => !each.error && each.object && readinessOf(each.object).state === "ready",
          );
          const conditions = [{ type: "Ready", status, reason: "Ready", message: "All children are ready" }];
          await setStatus(client, site, {
            ...statusOf(site),
            observedGeneration: site.metadata.generation,
            conditions,
          });
          if (!site.status) await recordEvent(site, { reason: "Ready", message: "All children are ready" });
        },
        cleanUp() {},
      }),
  });
}

const SIDES = { definition: byDefinition, hand: byHand };

async function measure(side: keyof typeof SIDES, path: string): Promise<void> {
  const client = createKubernetesClient(loadKubeConfig({ path }));
  const stop = new AbortController();
  const elapsed = cpuTimer();
  const controller = SIDES[side](client, side);
  const running = controller.run(stop.signal);
  // Polled slowly, so that waiting costs no CPU.
  for (let quiet = 0; quiet < 3; quiet = controller.status().idle ? quiet + 1 : 0)
    await new Promise((wake) => setTimeout(wake, 100));
  const ms = elapsed();
  const { items } = await client.list({ ...Site, namespace: side });
  if (items.filter(({ status }) => status?.url).length !== COUNT)
    throw new Error("unfinished", { cause: controller.status().lastFailure });
  stop.abort();
  await running;
  await client.close();
  process.send?.(ms, () => process.disconnect());
}

async function main(): Promise<void> {
  const plane = await startControlPlane({ crds: [Site.crd] });
  try {
    const cpuOf = (side: string): Promise<number> => nextMessage(forkSelf(__filename, [side, plane.kubeconfig]));
    for (const namespace of Object.keys(SIDES)) {
      await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
      const sites = Array.from({ length: COUNT }, (_, index) => Site.build({ namespace, name: `site-${index}` }, {}));
      await inFlight(sites, (site) => plane.client.create(site));
    }
    for (const [work, count] of [
      ["First convergence", 1],
      ["A restart with nothing to do", RESTARTS],
    ] as const) {
      const rounds = [];
      for (let round = 0; round < count; round++)
        rounds.push({ hand: await cpuOf("hand"), definition: await cpuOf("definition") });
      const hand = median(rounds.map((round) => round.hand));
      const definition = median(rounds.map((round) => round.definition));
      console.log(
        `${work}, ${COUNT} resources: ${definition.toFixed(0)} ms of CPU by definition, ${hand.toFixed(0)} by hand, ${(definition / hand).toFixed(2)}x`,
      );
    }
  } finally {
    await plane.stop();
  }
}

const [side, kubeconfig] = process.argv.slice(2);
void (side && kubeconfig ? measure(side as keyof typeof SIDES, kubeconfig) : main());
