import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { FieldsInterner } from "./interner.js";
import { ReplyParser, TEXT_LIMIT } from "./reply-parser.js";

const parser = () => new ReplyParser(new FieldsInterner()).parse as (text: string) => any;
const eventWith = (...managedFields: object[]) =>
  JSON.stringify({ type: "ADDED", object: { metadata: { name: "a", managedFields } } });
const treeIn = (event: any, index = 0) => event.object.metadata.managedFields[index].fieldsV1;

test("a tree that was seen before is shared, wherever it stands in its entry", () => {
  const parse = parser();
  const fieldsV1 = { "f:spec": { ".": {}, 'k:{"name":"web"}': {} } };
  const event = parse(
    eventWith({ fieldsV1 }, { fieldsV1, manager: "m" }, { fieldsV1, subresource: "s" }, { fieldsV1 }),
  );
  const list = parse(JSON.stringify({ items: [{ metadata: { managedFields: [{ fieldsV1 }] } }] }));
  const tree = list.items[0].metadata.managedFields[0].fieldsV1;
  expect(tree).toEqual(fieldsV1);
  for (const index of [0, 1, 2, 3]) expect(treeIn(event, index)).toBe(tree);
});

test("it reads whatever JSON.parse reads, alike", () => {
  const key = fc.constantFrom(".", "f:a", "__proto__", 'v:[{"a":{}}]', "k:{}},{", "fieldsV1", 'x"fieldsV1', "manager");
  const { tree } = fc.letrec<{ tree: unknown }>((tie) => ({
    tree: fc.oneof(
      { maxDepth: 3 },
      fc.constant({}),
      { weight: 6, arbitrary: fc.dictionary(key, tie("tree"), { maxKeys: 3 }) },
      fc.constantFrom('"fieldsV1":{}}]', null, [{}]),
    ),
  }));
  const entry = fc.record({ operation: key, fieldsV1: tree, subresource: key }, { requiredKeys: [] });
  const metadata = fc.record({ managedFields: fc.array(entry, { maxLength: 3 }) });
  const object = fc.record({ data: tree, metadata, spec: fc.record({ metadata }) }, { requiredKeys: ["metadata"] });
  const reply = fc.oneof(fc.record({ object }), fc.record({ items: fc.array(object, { maxLength: 3 }) }));
  const parse = parser();
  fc.assert(
    fc.property(reply, fc.nat(), (value, cut) => {
      const text = JSON.stringify(value);
      expect(JSON.stringify(parse(text))).toBe(text);
      expect(parse(text.slice(0, cut % text.length))).toBeUndefined();
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("the texts that it remembers are bounded", () => {
  const reader = new ReplyParser(new FieldsInterner());
  for (let i = 0; i < 30; i++) reader.parse(eventWith({ fieldsV1: { [`f:${i}`.padEnd(TEXT_LIMIT / 10, "x")]: {} } }));
  const kept = [...(reader as any).trees.keys()].join("").length;
  expect(kept).toBeGreaterThan(0);
  expect(kept).toBeLessThanOrEqual(TEXT_LIMIT);
});
