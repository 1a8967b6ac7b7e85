// Real projects' install bundles: the old release is installed in each of three ways, and upgraded by us.
// A sample runs by default. DEPLOYWRIGHT_BUNDLES=all runs every one, and DEPLOYWRIGHT_DIFFS names a folder for the diffs.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { formatDiff, type KubeObject, reconcileAll, type Ref, unwrap, waitForReady } from "deploywright";
import type { ControlPlane } from "deploywright/testing";
import { parseManifests } from "deploywright/yaml";
import { assertCallsOnlyServices, startClosedPlane } from "../support/closed-plane.js";
import { kubectl, rawRequest } from "../support/cluster.js";
import { corpusPath } from "../support/corpus.js";
import { namespaceNamed } from "../support/deploy-tools.js";
import { eventually } from "../support/eventually.js";
import { stateOf, succeeded, upgrade } from "../support/upgrade.js";

const NAMESPACES: Record<string, string> = {
  "ingress-nginx": "ingress-nginx",
  "cert-manager": "cert-manager",
  keda: "keda",
  "argo-cd": "argocd",
  "kube-prometheus": "monitoring",
};
const wanted = process.env.DEPLOYWRIGHT_BUNDLES ?? "ingress-nginx,keda";
const bundles: string[] = wanted === "all" ? Object.keys(NAMESPACES) : wanted.split(",");
const LONG = 900_000;
/** kubectl's own copy of a larger object does not fit into an annotation. */
const LARGEST_FOR_KUBECTL = 250_000;

describe.each<string>(bundles)("%s", (bundle: string) => {
  const namespace = NAMESPACES[bundle]!;
  const options = {
    namespace,
    set: bundle,
    prune: true,
    onImmutable: "recreate",
    takeOver: ["kubectl", "helm"],
  } as const;
  let plane: ControlPlane;
  let stop: () => Promise<void>;
  let old: KubeObject[];
  let current: KubeObject[];
  let fresh: Record<string, unknown>;
  let everything: Ref[];

  function read(release: string): KubeObject[] {
    const objects = unwrap(parseManifests(readFileSync(corpusPath("bundles", `${bundle}.${release}.yaml`))));
    assertCallsOnlyServices(objects);
    const hasNamespace = objects.some(({ kind, metadata }) => kind === "Namespace" && metadata.name === namespace);
    return hasNamespace ? objects : [namespaceNamed(namespace), ...objects];
  }

  /** Without controllers, as the namespace's would wait for ever on an APIService that is not available. */
  async function uninstall(): Promise<void> {
    const { client } = plane;
    const inventories = await client.list({
      apiVersion: "v1",
      kind: "ConfigMap",
      labelSelector: "deploywright/inventory",
    });
    const refs = [
      ...everything,
      ...inventories.items.map(({ metadata }) => ({ apiVersion: "v1", kind: "ConfigMap", ...metadata })),
    ];
    const isLast = ({ kind }: Ref): number => Number(kind === "Namespace" || kind === "CustomResourceDefinition");
    for (const ref of refs.sort((a, b) => isLast(a) - isLast(b))) {
      await client.delete(ref, { propagation: "Background" }).catch((error) => {
        if (error.code !== 404) throw error;
      });
      const live = ref.kind === "Namespace" ? await client.get(ref) : undefined;
      if (live) await rawRequest(plane, "PUT", `/api/v1/namespaces/${ref.name}/finalize`, { ...live, spec: {} });
    }
    await eventually(async () => Object.values(await stateOf(plane, everything)).every((left) => left === undefined));
  }

  async function applyWithKubectl(serverSide: (object: KubeObject) => boolean): Promise<void> {
    const isFirst = ({ kind }: KubeObject): boolean => kind === "Namespace" || kind === "CustomResourceDefinition";
    for (const part of [old.filter(isFirst), old.filter((object) => !isFirst(object))]) {
      for (const onServer of [true, false]) {
        const items = part.filter((object) => serverSide(object) === onServer);
        // With -n, kubectl refuses an object of another namespace.
        const placed = items.map((item) => ({ ...item, metadata: { namespace, ...item.metadata } }));
        const flags = ["apply", `--server-side=${onServer}`, "--validate=false", "-f", "-"];
        if (items.length > 0) await kubectl(plane, flags, { apiVersion: "v1", kind: "List", items: placed });
      }
      await waitForReady(plane.client, part.filter(isFirst));
    }
  }

  beforeAll(async () => {
    old = read("old");
    current = read("new");
    ({ plane, stop } = await startClosedPlane());
    const refsOf = async (objects: KubeObject[]) =>
      succeeded(await reconcileAll(plane.client, objects, { ...options, dryRun: true })).results.map(({ ref }) => ref);
    everything = [...(await refsOf(old)), ...(await refsOf(current))];
    fresh = (await upgrade(plane, current, options)).state;
  }, LONG);
  afterAll(() => stop?.());

  test.each<[string, () => Promise<unknown>]>([
    ["us", async () => succeeded(await reconcileAll(plane.client, old, options))],
    ["kubectl apply", () => applyWithKubectl((object) => JSON.stringify(object).length > LARGEST_FOR_KUBECTL)],
    ["server-side apply", () => applyWithKubectl(() => true)],
  ])(
    "installed by %s and upgraded, it equals a fresh install",
    async (installer, install) => {
      await uninstall();
      await install();
      const { preview, state } = await upgrade(plane, current, options);
      const diff = formatDiff(preview);
      const folder = process.env.DEPLOYWRIGHT_DIFFS;
      if (folder) writeFileSync(join(folder, `${bundle} ${installer}.diff`), diff);

      expect(Object.keys(state)).toEqual(Object.keys(fresh));
      for (const name in fresh) expect({ [name]: state[name] }).toEqual({ [name]: fresh[name] });
      expect(diff.split("\n").filter((line) => line.length > 200)).toEqual([]);
      expect(diff).toMatch(/^- .*\n\+ /m);
      if (installer !== "us") return;
      const left = Object.entries(await stateOf(plane, everything)).filter(
        ([name, object]) => object && !(name in fresh),
      );
      expect(left.map(([name]) => name).filter((name) => !name.startsWith("CustomResourceDefinition"))).toEqual([]);
    },
    LONG,
  );
});
