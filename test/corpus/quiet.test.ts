// Other people's objects come to rest on real servers. This runs a sample; WHOLE_CORPUS=1 runs them all.
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createCatalog, type KubeObject, reconcile, refOf, unwrap } from "deploywright";
import { parseManifests } from "deploywright/yaml";
import { kubectl } from "../support/cluster.js";
import { corpusPath, readCorpus } from "../support/corpus.js";
import { eventually } from "../support/eventually.js";
import { editAs } from "../support/laws.js";
import { discard, rest } from "../support/quiet.js";
import { SERVERS } from "../support/servers.js";
import { readJsonLines } from "../support/vectors.js";

const WHOLE = Boolean(process.env.WHOLE_CORPUS);
const TIMEOUT_MS = WHOLE ? 1_800_000 : 240_000;
const sample = <T>(items: T[], step: number): T[] => (WHOLE ? items : items.filter((_, i) => i % step === 0));

/** Runs every case, and fails with all that failed. The work says whether its first pass needed a second write. */
async function expectAll<T>(
  title: string,
  cases: T[],
  nameOf: (one: T) => string,
  work: (one: T) => Promise<string[][]>,
) {
  const failures: string[] = [];
  const counts = { cases: cases.length, quietBySecond: 0, withSecondWrite: 0 };
  for (const one of cases) {
    try {
      const requests = await work(one);
      counts.quietBySecond += Number(requests.length <= 2);
      counts.withSecondWrite += Number(requests[0]!.length > 1);
    } catch (error) {
      failures.push(`${nameOf(one)}: ${(error as Error).message.slice(0, 600)}`);
    }
  }
  if (WHOLE) process.stdout.write(`${title}: ${JSON.stringify({ ...counts, failed: failures.length })}\n`);
  expect(failures).toEqual([]);
  expect(cases.length).toBeGreaterThan(0);
}

/** Puts a custom resource into etcd, as if it had been stored before its CRD had the rules that it breaks. */
async function plant(plane, object, crds): Promise<void> {
  const { spec } = crds.find(
    ({ spec }) => spec.names.kind === object.kind && object.apiVersion.startsWith(`${spec.group}/`),
  );
  const { namespace, name } = object.metadata;
  const key = [
    "/registry",
    spec.group,
    spec.names.plural,
    ...(spec.scope === "Namespaced" ? [namespace] : []),
    name,
  ].join("/");
  const metadata = { ...object.metadata, uid: randomUUID(), generation: 1, creationTimestamp: "2030-01-01T00:00:00Z" };
  const base64 = (text: string) => Buffer.from(text).toString("base64");
  const body = JSON.stringify({ key: base64(key), value: base64(JSON.stringify({ ...object, metadata })) });
  expect((await fetch(`${plane.etcdEndpoint}/v3/kv/put`, { method: "POST", body })).status).toBe(200);
}

function replaceContent(live, { metadata, ...content }): void {
  for (const key of Object.keys(live)) if (key !== "metadata") delete live[key];
  Object.assign(live, content, { metadata: { ...live.metadata, ...metadata } });
}

const allProjects = readdirSync(corpusPath("custom-resources")).flatMap(
  (file) => /^(.+)\.cases\.jsonl$/.exec(file)?.[1] ?? [],
);

describe.each(
  WHOLE ? [allProjects.slice(0, 9), allProjects.slice(9)].map((some) => [some]) : [[["builtin", "flux", "synthetic"]]],
)("recorded writes", (projects) => {
  const crdsOf = (project) =>
    project === "builtin" ? [] : readJsonLines(corpusPath("custom-resources", `${project}.crds.jsonl`));
  let plane;
  beforeAll(async () => (plane = await SERVERS["1.34"]({ crds: projects.flatMap(crdsOf) })), TIMEOUT_MS);
  afterAll(() => plane?.stop());

  describe.each(projects)("%s", (project) => {
    const valid = readJsonLines(corpusPath("custom-resources", `${project}.cases.jsonl`)).filter(
      ({ stored, object }) => stored && object.metadata.name,
    );
    const catalog = unwrap(createCatalog(crdsOf(project)));

    test.each([
      ["without a catalog", {}, 3, false],
      ["with a catalog", { catalog }, 2, false],
      ["after another tool, without a catalog", {}, 3, true],
    ])(
      "%s",
      async (title, options, by, isAdopted) => {
        const { client } = plane;
        await expectAll(
          `${project} ${title}`,
          sample(valid, 9),
          ({ name }) => name,
          async ({ object, old, ratchet }) => {
            try {
              if (ratchet) await plant(plane, old, crdsOf(project));
              else if (isAdopted) await client.create(old ?? object, { fieldManager: "another-tool" });
              else if (old) await reconcile(client, old, options);
              if (isAdopted && old)
                await editAs(client, "another-tool", object, (live) => replaceContent(live, object));
              const { requests, reports } = await rest(client, object, options, by);
              expect(reports.filter(({ rollout }) => rollout && !old)).toEqual([]);
              return requests;
            } finally {
              await discard(client, object);
            }
          },
        );
      },
      TIMEOUT_MS,
    );
  });
});

describe.each(Object.entries(SERVERS))("after kubectl, on %s", (server, start) => {
  let plane;
  beforeAll(async () => (plane = await start()), TIMEOUT_MS);
  afterAll(() => plane?.stop());

  const apply = (items: KubeObject[], ...flags: string[]) =>
    kubectl(plane, ["apply", "--validate=false", ...flags, "-f", "-"], { apiVersion: "v1", kind: "List", items });
  const namespaceOf = (name: string) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

  /** Adopting changes nothing but our own annotations. */
  async function adopt(desired, options = {}): Promise<string[][]> {
    const content = ({ metadata, status, ...fields }) => ({ ...fields, uid: metadata.uid, labels: metadata.labels });
    const { object: before } = await reconcile<any>(plane.client, desired, { ...options, dryRun: true });
    const { requests, reports, object } = await rest(plane.client, desired, options);
    expect(reports.map(({ rollout }) => rollout)).not.toContain(true);
    expect(content(object)).toEqual(content(before));
    return requests;
  }

  test(
    "the workloads",
    async () => {
      // Each has a namespace of its own. A node port is the cluster's, so such a Service is made and removed alone.
      const workloads = sample(readCorpus("workloads"), 8).map(({ name, desired }, i) => ({
        name,
        desired: { ...desired, metadata: { ...desired.metadata, namespace: `workload-${i}` } },
        isAlone: JSON.stringify(desired).includes('"nodePort"'),
      }));
      await apply([
        ...workloads.map((_, i) => namespaceOf(`workload-${i}`)),
        ...workloads.filter(({ isAlone }) => !isAlone).map(({ desired }) => desired),
      ]);
      workloads.sort((a, b) => Number(a.isAlone) - Number(b.isAlone));
      await expectAll(
        `workloads on ${server}`,
        workloads,
        ({ name }) => name,
        async ({ desired, isAlone }) => {
          if (isAlone) await apply([desired]);
          return adopt(desired).finally(() => discard(plane.client, desired));
        },
      );
    },
    TIMEOUT_MS,
  );

  test.each(WHOLE ? ["argo-cd", "cert-manager", "ingress-nginx", "keda", "kube-prometheus"] : ["ingress-nginx"])(
    "%s",
    async (bundle) => {
      const objects = unwrap(parseManifests(readFileSync(corpusPath("bundles", `${bundle}.new.yaml`)))) as KubeObject[];
      const crds = objects.filter(({ kind }) => kind === "CustomResourceDefinition");
      const namespaces = [...new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))];
      // A large CRD does not fit the annotation of a client-side apply.
      if (crds.length > 0) {
        await apply(crds, "--server-side");
        // kubectl fails on a CRD that has no conditions yet.
        await eventually(() =>
          kubectl(plane, ["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"]),
        );
      }
      await apply([...namespaces.map(namespaceOf), ...objects.filter((object) => !crds.includes(object))]);
      const nameOf = (object) => `${object.kind} ${refOf(object).name}`;
      await expectAll(`${bundle} on ${server}`, objects, nameOf, (desired) => adopt(desired, { namespace: "default" }));
    },
    TIMEOUT_MS,
  );
});
