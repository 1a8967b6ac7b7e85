import { unwrap } from "@deploywright/model";
import { locateManifests, parseManifests } from "./parse.js";

const text = `# a comment
apiVersion: v1
kind: Thing
metadata:
  labels: &labels
    a: x
    a.b/c: x
spec:
  ports:
  - port: 1
  - name: b
    port: 2
  selector:
    <<: *labels
    d: x
---
{"apiVersion": "v1", "kind": "List", "items": [
  {"apiVersion": "v1", "kind": "Thing",
   "data": [1,
            2]}]}
`.replaceAll("\n", "\r\n");

test("gives the objects of parseManifests", () => {
  expect(unwrap(locateManifests(text)).map(({ object }) => object)).toEqual(unwrap(parseManifests(text)));
});

test.each([
  [0, undefined, 2],
  [0, "<nil>", 2],
  [0, "spec.ports[1].port", 12],
  [0, "spec.ports[1].absent.deeper", 11],
  [0, "spec.ports[2]", 9],
  [0, "metadata.labels.a", 6],
  [0, "metadata.labels.a.b/c", 7],
  [0, "metadata.labels[a.b/c]", 7],
  [0, "metadata.labels.[a.b/c]", 7],
  [0, 'metadata.labels["a.b/c"]', 7],
  [0, "spec.selector.a", 6],
  [0, "spec.selector.d", 15],
  [1, "metadata.name", 18],
  [1, "data[1]", 20],
])("in object %i, %s is on line %i", (index, field, line) => {
  expect(unwrap(locateManifests(text))[index]!.lineOf(field)).toBe(line);
});
