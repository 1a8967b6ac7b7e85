// A no-change reconcile of 1,000 Deployments in a controller, beside a server-side apply of each. Both keep 8 in flight.
import { type KubeObject, reconcile } from "deploywright";
import { createController } from "deploywright/runtime";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { rawRequest } from "../test/support/cluster.js";
import { fleet, inFlight } from "./runtime/fleet.js";
import { median, untilIdle } from "./runtime/measure.js";

const COUNT = 1000;
const ROUNDS = 3;
const PASSES_PER_ROUND = 7;
const PARENTS = { apiVersion: "v1", kind: "ConfigMap", namespace: "ours" };

/** Over keep-alive connections with no client library, which is server-side apply at its best. */
async function applyAll(plane: ControlPlane): Promise<number> {
  const manifests = fleet(COUNT, "applied");
  const start = performance.now();
  await inFlight(manifests, async (manifest) => {
    const path = `/apis/apps/v1/namespaces/applied/deployments/${manifest.metadata.name}?fieldManager=bench&force=true`;
    const { status, body } = await rawRequest(plane, "PATCH", path, manifest, {
      "content-type": "application/apply-patch+yaml",
    });
    if (status > 201) throw new Error(body.message);
  });
  return performance.now() - start;
}

async function main(): Promise<void> {
  const plane = await startControlPlane();
  const { client } = plane;
  const stop = new AbortController();
  try {
    for (const name of ["ours", "applied"])
      await client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
    const freshDesired = () => new Map(fleet(COUNT, "ours").map((manifest) => [manifest.metadata.name, manifest]));
    let desired = freshDesired();
    const keys = [...desired.keys()].map((name) => ({ namespace: "ours", name }));
    await inFlight(keys, (metadata) => client.create({ apiVersion: "v1", kind: "ConfigMap", metadata }));

    let unchanged = 0;
    const controller = createController({
      client,
      name: "bench",
      concurrency: 8,
      for: PARENTS,
      owns: [{ apiVersion: "apps/v1", kind: "Deployment" }],
      async reconcile(owner, context) {
        const { action } = await reconcile(context.client, desired.get(owner.metadata.name) as KubeObject, { owner });
        if (action === "none") unchanged++;
      },
    });
    void controller.run(stop.signal);
    await applyAll(plane);
    await untilIdle(controller);

    const ours: number[] = [];
    const theirs: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      theirs.push(await applyAll(plane));
      for (let pass = 0; pass < PASSES_PER_ROUND; pass++) {
        desired = freshDesired();
        unchanged = 0;
        const start = performance.now();
        for (const key of keys) controller.enqueue(key);
        await untilIdle(controller);
        ours.push(performance.now() - start);
        if (unchanged !== COUNT) throw new Error(`${unchanged} unchanged`, { cause: controller.status().lastFailure });
      }
    }
    console.log(`No-change pass over ${COUNT} Deployments (medians)`);
    console.log(`  controller         ${median(ours).toFixed(1)} ms`);
    console.log(`  server-side apply  ${median(theirs).toFixed(0)} ms`);
    console.log(`  ${(median(theirs) / median(ours)).toFixed(0)}x faster (target: 100x)`);
  } finally {
    stop.abort();
    await plane.stop();
  }
}

void main();
