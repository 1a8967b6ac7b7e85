// The planner's laws, as checks that run on any client.
import { catalogOrBuiltIn, equalBySchema, kindOfObject } from "@deploywright/model";
import { normalize, plan, reconcile, refOf, unwrap } from "deploywright";

/** A client that logs its writes, and can play a host without managedFields. */
export function spyOn(client, { hidesManagedFields = false } = {}) {
  const writes: { verb: string; object: any }[] = [];
  const shown = (object) =>
    object && hidesManagedFields ? { ...object, metadata: { ...object.metadata, managedFields: undefined } } : object;
  const write = (verb) => async (object, options) => {
    writes.push({ verb, object });
    return shown(await client[verb](object, options));
  };
  return {
    writes,
    get: async (ref, options) => shown(await client.get(ref, options)),
    create: write("create"),
    update: write("update"),
    delete: write("delete"),
  };
}

/** Law 1: reconciling again sends nothing. Returns that pass's result. */
export async function expectQuiet(client, desired, options = {}) {
  const spy = spyOn(client);
  const result = await reconcile(spy, desired, options);
  expect({ action: result.action, changes: result.changes, writes: spy.writes }).toEqual({
    action: "none",
    changes: [],
    writes: [],
  });
  return result;
}

/** Reconciles, and then checks law 1. Returns the first pass's result. */
export async function converge(client, desired, options = {}) {
  const result = await reconcile(client, desired, options);
  await expectQuiet(client, desired, options);
  return result as any;
}

/** A read-modify-write by someone else, repeated if a controller gets in between. */
export async function editAs(client, fieldManager: string, object, change: (live: any) => void) {
  for (;;) {
    const live = await client.get(refOf(object));
    change(live);
    try {
      return await client.update(live, { fieldManager });
    } catch (error: any) {
      if (error.reason !== "Conflict") throw error;
    }
  }
}

const templateOf = ({ spec }) => (spec.jobTemplate?.spec ?? spec).template;
// The server writes a few absent lists as null.
const withoutNulls = (value) => JSON.parse(JSON.stringify(value, (_, part) => part ?? undefined));
const labelsAndSpec = ({ metadata, spec }) => withoutNulls({ metadata: { labels: metadata.labels ?? {} }, spec });

/** Laws 1 to 3 on one generated case, with the client's store as the judge. */
export async function expectLawsHold(
  store,
  { before, after, mode, hidesManagedFields },
): Promise<"none" | "update" | "immutable"> {
  const client = spyOn(store, { hidesManagedFields });
  const options = { mode };
  const { schema, templatePath } = kindOfObject(catalogOrBuiltIn(undefined), before);
  const same = (a, b) => equalBySchema(labelsAndSpec(a), labelsAndSpec(b), schema);

  const alone = await store.create(after);
  await store.delete(refOf(after), { propagation: "Background" });
  expect(labelsAndSpec(normalize(after))).toEqual(labelsAndSpec(alone));

  const first = await reconcile<any>(client, before, options);
  expect(first.overridden).toEqual([]);
  expect(unwrap(plan(before, first.object, options))).toEqual({
    action: "none",
    changes: [],
    rollout: false,
    overridden: [],
    warnings: [],
  });

  try {
    const second = await reconcile<any>(client, after, options);
    expect(second.overridden).toEqual([]);
    if (second.action === "update")
      expect(labelsAndSpec(second.object)).toEqual(labelsAndSpec(client.writes.at(-1)!.object));
    if (!same(second.object, alone)) expect(labelsAndSpec(second.object)).toEqual(labelsAndSpec(alone));
    expect(second.changes.length > 0).toBe(!same(first.object, alone));
    const templateSchema = templatePath!.reduce((parent: any, field) => parent.fields.get(field).schema, schema);
    expect(second.rollout).toBe(!equalBySchema(templateOf(first.object), templateOf(alone), templateSchema));
    expect(unwrap(plan(after, second.object, options)).action).toBe("none");
    return second.changes.length > 0 ? "update" : "none";
  } catch (error: any) {
    if (error.reason !== "Immutable") throw error;
    await expect(store.update(after)).rejects.toMatchObject({ code: 422 });
    return "immutable";
  } finally {
    await store.delete(refOf(before), { propagation: "Background" });
  }
}
