// Changes each field of a sample of every built-in kind, and holds `normalize` and `validate` to the server's dry run.
// DEPLOYWRIGHT_FULL=1 tries every change, and not every twentieth.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { catalogOrBuiltIn, childSchema, itemSchema, kindIn, type Schema } from "@deploywright/model";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { disagreement } from "../support/built-in-kinds.js";
import { rawRequest } from "../support/cluster.js";
import { readVectors } from "../support/vectors.js";

const EVERY = process.env.DEPLOYWRIGHT_FULL ? 1 : 20;
/** Once stored, these would have the server call out or judge other writes. None has an immutable field. */
const NEVER_STORED = /^(?:admissionregistration|apiregistration)\./;
const SAMPLES: Record<string, unknown[]> = {
  string: ["", "a"],
  boolean: [false, true],
  int32: [0, 2],
  int64: [0, 700],
  number: [0],
  intOrString: [0, 2],
  quantity: ["0", "100u"],
  resourceAmount: ["0", "100u"],
  struct: [{}],
  list: [[]],
  map: [{}],
};

const seedOf = (apiVersion: string, kind: string, about: string, spec: object) => ({
  name: `${kind} with ${about}`,
  object: { apiVersion, kind, metadata: { name: "example", ...(kind === "Pod" && { namespace: "default" }) }, spec },
});
const app = (name: string, cpu: string, more?: object) => ({
  name,
  image: "web:1",
  resources: { requests: { cpu } },
  ...more,
});
const VOLUME_SOURCES = {
  azureDisk: { diskName: "a", diskURI: "https://a.blob.core.windows.net/a/a.vhd" },
  iscsi: { targetPortal: "192.0.2.1", iqn: "iqn.2001-04.com.example:a", lun: 0 },
  nfs: { server: "192.0.2.1", path: "/a" },
  rbd: { monitors: ["192.0.2.1"], image: "a" },
  scaleIO: { gateway: "a", system: "a", volumeName: "a", secretRef: { name: "a" } },
};

const seeds = [
  seedOf("v1", "Pod", "limits of its own", {
    resources: { limits: { cpu: "4", memory: "1Gi" } },
    initContainers: [app("side", "200m", { restartPolicy: "Always" }), app("first", "1")],
    containers: [app("app", "500m")],
  }),
  seedOf("v1", "Pod", "a scheduling gate", {
    schedulingGates: [{ name: "a" }],
    nodeSelector: { a: "b" },
    tolerations: [{ key: "a", effect: "NoExecute", tolerationSeconds: 5 }],
    containers: [app("app", "1")],
  }),
  ...Object.entries(VOLUME_SOURCES).map(([source, value]) =>
    seedOf("v1", "PersistentVolume", source, {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      [source]: value,
    }),
  ),
  seedOf("storage.k8s.io/v1", "VolumeAttachment", "an inline volume", {
    attacher: "a",
    nodeName: "a",
    source: { inlineVolumeSpec: { accessModes: ["ReadWriteOnce"], csi: { driver: "a", volumeHandle: "a" } } },
  }),
  ...readVectors("built-in-kinds").filter(({ name, stored }) => stored && name.split(" ")[1] === "full"),
];

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

/** Every value that differs from this one in one place, with that place. */
function* changesOf(value: any, schema: Schema, at: string): Generator<[string, unknown]> {
  for (const sample of SAMPLES[schema.type] ?? [])
    if (at && sample !== value) yield [`${at} = ${JSON.stringify(sample)}`, sample];
  if (Array.isArray(value)) {
    for (const [place, item] of changesOf(value[0], itemSchema(schema), `${at}[0]`))
      yield [place, [item, ...value.slice(1)]];
    yield [`${at} twice`, [...value, ...value]];
  } else if (typeof value === "object") {
    const keys = new Set([...Object.keys(value), ...(schema.type === "struct" ? schema.fields.keys() : [])]);
    for (const key of keys) {
      if (!at && ["apiVersion", "kind", "metadata", "status"].includes(key)) continue;
      if (key === "deletionGracePeriodSeconds") continue;
      if (key in value) yield [`${at}.${key} omitted`, { ...value, [key]: undefined }];
      for (const [place, child] of changesOf(value[key], childSchema(schema, key), `${at}.${key}`))
        yield [place, { ...value, [key]: child }];
    }
  }
}

test.each(seeds.map((seed, index) => [seed.name, seed.object, index]))("%s", async (_, seed, index) => {
  const { apiVersion } = seed;
  const kind = kindIn(catalogOrBuiltIn(undefined), apiVersion, seed.kind);
  const scope = kind.namespaced ? "/namespaces/default" : "";
  const url = `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}${scope}/${kind.plural}`;
  const name = seed.metadata.name === "example" ? `example-${index}` : seed.metadata.name;
  const original = { ...seed, metadata: { ...seed.metadata, name } };
  const answerTo = async (method: string, path: string, body: object) => {
    const reply = await rawRequest(plane, method, `${url}${path}?dryRun=All`, body);
    return { code: reply.status, stored: reply.status < 300 ? reply.body : undefined };
  };

  const wrong: object[] = [];
  const changes = [...changesOf(original, kind.schema, "")].filter((_change, n) => (n + index) % EVERY === 0);
  const accepted: [string, any][] = [];
  for (const [change, changed] of [["none", original], ...changes] as [string, unknown][]) {
    const object = JSON.parse(JSON.stringify(changed));
    const { stored } = await answerTo("POST", "", object);
    if (stored) accepted.push([change, object]);
    if (stored && kind.hasGeneration !== (stored.metadata.generation === 1)) wrong.push({ change, generation: true });
    const found = disagreement({ object, stored });
    if (found) wrong.push({ change, ...found });
  }

  expect(accepted[0]?.[0]).toBe("none");

  if (!NEVER_STORED.test(apiVersion)) {
    await rawRequest(plane, "POST", url, original);
    for (const [change, object] of accepted) {
      const previous = (await rawRequest(plane, "GET", `${url}/${name}`)).body;
      const { resourceVersion } = previous.metadata;
      const { code, stored } = await answerTo("PUT", `/${name}`, {
        ...object,
        metadata: { ...object.metadata, resourceVersion },
      });
      const found = disagreement({ object, previous, stored, immutable: code === 422 });
      if (found) wrong.push({ update: change, ...found });
    }
    await rawRequest(plane, "DELETE", `${url}/${name}`);
  }
  expect(wrong.map((found) => JSON.stringify(found))).toEqual([]);
});
