// Generated schemas and edits. The memory client, which has the CRD, is the server.
import { equal } from "@deploywright/model";
import { createCatalog, normalize, refOf, unwrap, validate } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { crdOf, objectOf, resourceOf } from "../support/crds.js";
import { Dice, generateEdit, generateSchema, generateValue } from "../support/generator/crd-schema.js";
import { spyOn } from "../support/laws.js";
import { rest } from "../support/quiet.js";

const RUNS = Number(process.env.RUNS ?? 60);

/** Who has the schema, of the first release and the second, and whether the host shows managedFields. */
const SETTINGS = [true, false].flatMap((isTracked) =>
  [true, false].flatMap((first) => [true, false].map((second) => ({ first, second, isTracked }))),
);

test("any edit is quiet by the second pass, and leaves what a fresh create would if managedFields or a schema can tell", async () => {
  const failures: object[] = [];
  let edits = 0;
  for (let seed = 0; seed < RUNS; seed++) {
    const dice = new Dice(seed);
    const schema = generateSchema(dice, 2);
    const catalog = unwrap(createCatalog([crdOf("Widget", objectOf({ x: schema }))]));
    const value = generateValue(dice, schema);
    const before = resourceOf("Widget", { x: value });
    const after = resourceOf("Widget", { x: generateEdit(dice, value, schema) });
    if (validate(before, { catalog }).length > 0) continue;
    if (validate(after, { catalog, previous: normalize(before, { catalog }) }).length > 0) continue;
    edits++;
    const server = createMemoryClient({ catalog });
    for (const { first, second, isTracked } of SETTINGS) {
      const client = spyOn(server, { hidesManagedFields: !isTracked });
      await rest(client, before, first ? { catalog } : {}, 2);
      const spec = await rest(client, after, second ? { catalog } : {}, 2).then(({ object }) => object.spec, String);
      if ((isTracked || second) && !equal(spec, normalize(after, { catalog }).spec))
        failures.push({ seed, first, second, isTracked, before: before.spec, after: after.spec, spec, schema });
      await server.delete(refOf(before));
    }
    await server.close();
  }
  expect(failures).toEqual([]);
  expect(edits).toBeGreaterThan(RUNS / 4);
});
