import { unwrap } from "@deploywright/model";
import fc from "fast-check";
import { formatManifests } from "./format.js";
import { parseManifests } from "./parse.js";

const object = (spec: unknown) => ({ apiVersion: "v1", kind: "Thing", metadata: { name: "a" }, spec });

test("writes documents that people can read, quoting what kubectl would misread", () => {
  const spec = { mode: "0644", on: "yes", count: 3, script: "a\nb\n", at: new Date(0), gone: undefined };
  const header = "apiVersion: v1\nkind: Thing\nmetadata:\n  name: a\n";
  expect(unwrap(formatManifests([object(spec), object([])]))).toBe(
    `${header}spec:\n  mode: "0644"\n  "on": "yes"\n  count: 3\n  script: |\n    a\n    b\n  at: "1970-01-01T00:00:00Z"\n---\n${header}spec: []\n`,
  );
});

test("any JSON comes back as it was", () => {
  const tricky = fc.string({
    unit: fc.constantFrom(..."\n\r\t #:-'\"\\<0yn.e|\u0085\u2028\uFEFF\0".split(""), "---", "<<", "__proto__"),
  });
  const value = fc.oneof(fc.jsonValue({ stringUnit: "binary" }), fc.dictionary(tricky, tricky));
  fc.assert(
    fc.property(value, (spec) => {
      const text = unwrap(formatManifests([object(spec)]));
      expect(JSON.stringify(unwrap(parseManifests(text)))).toBe(JSON.stringify([object(spec)]));
    }),
    { seed: 1, numRuns: 1500 },
  );
});

const keys = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`k${i}`, "v"]));

test.each([
  ["101,000 keys", () => keys(101_000)],
  ["more lines than are read", () => "a\n".repeat(500_001)],
  ["indentation that passes the limit on size", () => Array.from({ length: 150 }).reduce((a) => ({ a }), keys(60_000))],
  ["long keys", () => ({ ["k".repeat(1025)]: { a: [1] }, b: [{ ["\n".repeat(600)]: "a\nb" }] })],
])("an object with %s comes back", (_, spec) => {
  const objects = [object(spec())];
  expect(JSON.stringify(unwrap(parseManifests(unwrap(formatManifests(objects))))) === JSON.stringify(objects)).toBe(
    true,
  );
});

test("refuses to write what could not be read", () => {
  const objects = Array.from({ length: 20_001 }, () => object(1));
  expect(formatManifests(objects)).toMatchObject({ left: { reason: "RequestEntityTooLarge" } });
});

test("refuses what is not a list of objects", () => {
  expect(formatManifests(["a"] as never)).toMatchObject({ left: { reason: "BadRequest" } });
});
