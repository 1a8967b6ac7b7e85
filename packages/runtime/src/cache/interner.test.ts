import { expect, test } from "@jest/globals";
import type { KubeObject } from "deploywright";
import fc from "fast-check";
import { copyOut } from "./copy.js";
import { FieldsInterner, TABLE_LIMIT } from "./interner.js";

const interner = new FieldsInterner();
const compact = (object: KubeObject) => interner.compact(object);

const managed = (fieldsV1: object): KubeObject => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "a", managedFields: [{ manager: "m", operation: "Update", fieldsV1 }] },
});
const treeOf = (object: KubeObject): any => object.metadata.managedFields?.[0]?.fieldsV1;

test("objects share the equal branches of their managedFields, even where the trees differ", () => {
  const [a, b] = ["1", "2"].map((uid) =>
    treeOf(compact(managed({ "f:data": { "f:x": {} }, "f:metadata": { [`k:{"uid":"${uid}"}`]: {} } }))),
  );
  expect(a["f:data"]).toBe(b["f:data"]);
  expect(a["f:metadata"]).not.toEqual(b["f:metadata"]);
});

test("compacting loses nothing, and neither changes nor freezes its argument", () => {
  const key = fc.constantFrom(".", "f:a", "f:b", "__proto__", "constructor");
  const { tree } = fc.letrec<{ tree: object }>((tie) => ({
    tree: fc.oneof({ maxDepth: 3 }, fc.constant({}), fc.dictionary(key, tie("tree"), { maxKeys: 3 })),
  }));
  fc.assert(
    fc.property(tree, (fields) => {
      const text = JSON.stringify(managed(fields));
      const object = JSON.parse(text);
      expect(JSON.stringify(copyOut(compact(object)))).toBe(text);
      expect(JSON.stringify(object)).toBe(text);
      expect(Object.isFrozen(treeOf(object))).toBe(false);
    }),
    { seed: 5, numRuns: 500 },
  );
});

test("a copy shares nothing that can be changed", () => {
  const cached = compact({
    ...managed({ "f:data": { "f:x": {} } }),
    data: JSON.parse('{"__proto__":{"a":[{"b":1}]}}'),
  });
  const before = JSON.stringify(cached);
  const wreck = (value: any): void => {
    if (typeof value !== "object") return;
    for (const [key, child] of Object.entries(value)) {
      wreck(child);
      Reflect.deleteProperty(value, key);
    }
  };
  wreck(copyOut(cached));
  expect(JSON.stringify(cached)).toBe(before);
});

test("the table stays bounded while branches never repeat", () => {
  const own = new FieldsInterner();
  for (let i = 0; i < TABLE_LIMIT + 100; i++) own.compact(managed({ [`f:${i}`]: {} }));
  expect(own.size).toBe(100);
});

test("a tree that is too deep to walk, or is no tree, is kept as it is and copied whole", () => {
  const deep = JSON.parse(`${'{"f:a":'.repeat(9000)}{}${"}".repeat(9000)}`);
  for (const fields of [deep, { "f:a": [1], "f:b": {} }])
    expect(treeOf(compact(managed(fields))) === fields).toBe(true);
  let levels = 0;
  for (
    let [from, to] = [deep, treeOf(copyOut(managed(deep)))];
    to && to !== from;
    [from, to] = [from["f:a"], to["f:a"]]
  )
    levels++;
  expect(levels).toBe(9001);
});
