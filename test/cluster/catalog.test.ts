import { createCatalog, isLeft, loadCatalog, normalize, refOf, unwrap, validate } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { startControlPlane } from "deploywright/testing";
import { rawRequest } from "../support/cluster.js";
import { crdOf, GROUP, objectOf, resourceOf } from "../support/crds.js";
import { faultsOf } from "../support/custom-resource-cases.js";
import { eventually } from "../support/eventually.js";
import { damage, Dice, generateEdit, generateSchema, generateValue, nodesOf } from "../support/generator/crd-schema.js";
import { readVectors } from "../support/vectors.js";

const CASES = Number(process.env.CASES ?? 300);
const SEED = Number(process.env.SEED ?? 0);
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const ANYTHING = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

let plane;
beforeAll(async () => (plane = await startControlPlane()));
afterAll(() => plane?.stop());

async function send(method: "POST" | "PUT", object, query = "?dryRun=All") {
  const { apiVersion, kind, metadata } = object;
  const name = method === "PUT" ? `/${metadata.name}` : "";
  const path = `/apis/${apiVersion}/namespaces/default/${kind.toLowerCase()}s${name}${query}`;
  const { status, body } = await rawRequest(plane, method, path, object);
  if (status >= 300 && status !== 422) throw new Error(body.message ?? body);
  return status === 422 ? { faults: faultsOf(body.details.causes) } : { faults: [], stored: body };
}

async function install(crd, isInEffect = () => send("POST", resourceOf(crd.spec.names.kind, {})).then(() => true)) {
  const live = await plane.client.get(refOf(crd));
  await eventually(
    async () =>
      live
        ? plane.client.update({ ...(await plane.client.get(refOf(crd))), spec: crd.spec })
        : plane.client.create(crd),
    { timeoutMs: 5000 },
  );
  await eventually(isInEffect);
}

/** Both answers to a write, if they differ. */
async function compare(catalog, object, previous?) {
  const server = await send(previous ? "PUT" : "POST", object);
  const [field] = Object.keys(object.spec);
  const content = (whole) => whole && JSON.parse(JSON.stringify({ ...whole, metadata: undefined }));
  const faults = faultsOf(validate(object, { catalog, previous }));
  const ours = { faults, stored: server.stored && content(normalize(object, { catalog })) };
  try {
    expect(ours).toEqual({ faults: server.faults, stored: content(server.stored) });
    return { isValid: faults.length === 0, differences: [] };
  } catch {
    return {
      isValid: false,
      differences: [{ sent: object.spec, old: previous?.spec[field], ours: faults, server: server.faults }],
    };
  }
}

test(`the server agrees on ${CASES} generated creates, and as many updates of objects that predate their schema`, async () => {
  const dice = new Dice(SEED);
  const schemas = Array.from({ length: CASES / 5 }, () => generateSchema(dice));
  const strict = crdOf("Sample", objectOf(Object.fromEntries(schemas.map((schema, i) => [`s${i}`, schema]))));
  const catalog = unwrap(createCatalog([strict]));
  const samples = Array.from({ length: CASES }, (_, i) => {
    const field = `s${i % schemas.length}`;
    const schema = schemas[i % schemas.length];
    return { field, schema, object: resourceOf("Sample", { [field]: generateValue(dice, schema) }, `sample-${i}`) };
  });
  await install(crdOf("Sample", ANYTHING));
  for (const { object } of samples) await plane.client.create(object);
  await install(strict, async () => !(await send("POST", resourceOf("Sample", { pruned: 1 }))).stored.spec.pruned);

  const outcomes = { valid: 0, invalid: 0, ratcheted: 0 };
  const differences = [];
  for (const { field, schema, object } of samples) {
    const previous = await plane.client.get(refOf(object));
    const edited = { ...previous, spec: { [field]: generateEdit(dice, previous.spec[field] ?? null, schema) } };
    const create = await compare(catalog, resourceOf("Sample", object.spec));
    const update = await compare(catalog, edited, previous);
    outcomes[create.isValid ? "valid" : "invalid"]++;
    if (update.isValid && validate(edited, { catalog }).length > 0) outcomes.ratcheted++;
    differences.push(
      ...[...create.differences, ...update.differences].map((both) => JSON.stringify({ schema, ...both })),
    );
  }
  expect(differences.sort((a, b) => a.length - b.length).slice(0, 12)).toEqual([]);
  // Each kind of answer must be well represented, or agreement says little.
  expect(Math.min(...Object.values(outcomes))).toBeGreaterThan(CASES / 10);
}, 600_000);

test(`createCatalog refuses just the schemas that the server does, of ${CASES} damaged ones`, async () => {
  const differences = [];
  let refused = 0;
  for (let seed = SEED; seed < SEED + CASES; seed++) {
    const dice = new Dice(seed);
    const crd = crdOf("Damaged", generateSchema(dice, 2), dice.oneIn(2) ? { subresources: { status: {} } } : {});
    const schema = crd.spec.versions[0].schema.openAPIV3Schema;
    // Rules are parsed only when they are needed, so damage to their types goes unseen.
    for (const node of nodesOf(schema)) delete node["x-kubernetes-validations"];
    damage(dice, schema);
    const { status, body } = await rawRequest(plane, "POST", `${CRDS}?dryRun=All`, crd);
    const result = createCatalog([crd]);
    const ours = isLeft(result) ? result.left : undefined;
    refused += Number(status !== 201);
    const sharesPath = body.details?.causes?.some(({ field }) =>
      ours?.causes?.some((cause) => cause.field.startsWith(field)),
    );
    if (status === 201 ? ours : !sharesPath)
      differences.push(JSON.stringify({ schema, ours: ours?.message, server: body.message }));
  }
  expect(differences.sort((a, b) => a.length - b.length).slice(0, 12)).toEqual([]);
  expect(Math.min(refused, CASES - refused)).toBeGreaterThan(CASES / 10);
}, 600_000);

test("the recorded verdicts on formats are the server's", async () => {
  const vectors = readVectors("formats");
  await install(
    crdOf("Text", objectOf(Object.fromEntries(vectors.map(({ format }) => [format, { type: "string", format }])))),
  );
  for (const { format, valid, invalid } of vectors) {
    const accepted = [];
    for (const text of [...valid, ...invalid])
      if ((await send("POST", resourceOf("Text", { [format]: text }))).stored) accepted.push(text);
    expect({ format, accepted }).toEqual({ format, accepted: valid });
  }
});

test("an object at another version passes through the storage version's schema, and loadCatalog knows it", async () => {
  const text = { type: "string" };
  const status = objectOf({ phase: { ...text, default: "New" } }, { default: {} });
  const versionOf = (name: string, spec: object) => ({
    name,
    served: true,
    storage: name === "v2",
    subresources: { status: {} },
    schema: { openAPIV3Schema: objectOf({ spec: objectOf(spec), status }) },
  });
  const crd = crdOf("Versioned", {});
  crd.spec.versions = [
    versionOf("v1", { both: text, onlyOld: { ...text, default: "old" }, oldDefault: { ...text, default: "old" } }),
    versionOf("v2", { both: { ...text, default: "new" }, onlyNew: { ...text, default: "new" }, oldDefault: text }),
  ];
  await install(crd);
  const catalog = await loadCatalog(plane.client);

  for (const version of ["v1", "v2"]) {
    const object = {
      ...resourceOf("Versioned", {}, version),
      apiVersion: `${GROUP}/${version}`,
      status: { phase: "Sent" },
    };
    const { spec, status } = await plane.client.create(object);
    expect(normalize(object, { catalog })).toEqual({ ...object, spec, status });
    expect(spec).toMatchObject({ both: "new" });
  }
});

test("a status write is not held to a schema that the rest of the object predates, here as on the server", async () => {
  const crdWith = (spec: object) => {
    const crd = crdOf("Aged", spec, { subresources: { status: {} } });
    crd.spec.versions[0].schema.openAPIV3Schema.properties.status = objectOf({
      count: { type: "integer", minimum: 0 },
    });
    return crd;
  };
  const memory = createMemoryClient();
  await install(crdWith(ANYTHING));
  await memory.create(crdWith(ANYTHING));
  const object = resourceOf("Aged", { free: 1 });
  for (const client of [plane.client, memory]) await client.create(object);
  const strict = crdWith({ ...ANYTHING, required: ["size"] });
  await install(strict, async () => (await send("POST", resourceOf("Aged", {}, "b"))).faults.length > 0);
  await memory.update({ ...(await memory.get(refOf(strict))), spec: strict.spec });

  for (const client of [plane.client, memory]) {
    const live = await client.updateStatus({ ...(await client.get(refOf(object))), status: { count: 1 } });
    await expect(client.updateStatus({ ...live, status: { count: -1 } })).rejects.toMatchObject({ reason: "Invalid" });
    await expect(client.update(live)).rejects.toMatchObject({ causes: [{ field: "spec.size" }] });
  }
  await memory.close();
});
