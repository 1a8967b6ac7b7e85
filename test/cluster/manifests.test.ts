import { unwrap } from "deploywright";
import { formatManifests, parseManifests } from "deploywright/yaml";
import { readWithKubectl } from "../support/cluster.js";
import { KUBECTL_READS, thing } from "../support/kubectl-reads.js";

const text = KUBECTL_READS.map(([, yaml]) => thing(yaml)).join("---\n");

test("kubectl reads each case as the unit tests say", async () => {
  const read = await readWithKubectl(text);
  expect(read.map(({ spec }, index) => [KUBECTL_READS[index]![0], spec])).toEqual(
    KUBECTL_READS.map(([name, , spec]) => [name, spec]),
  );
});

const item = (name: string) => JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });

test.each([
  ["CRLF and a byte order mark", `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["empty documents", `---\n# a\n---\n${thing("")}---\n---\nnull\n`],
  ["JSON objects in a row", `${item("a")}\n${item("b")}`],
  ["a List", `apiVersion: v1\nkind: List\nitems:\n- ${item("a")}\n- ${item("b")}`],
  ["a typed list", "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}"],
])("we and kubectl agree on %s", async (_, input) => {
  expect(unwrap(parseManifests(input))).toEqual(await readWithKubectl(input));
});

test("kubectl reads what formatManifests writes", async () => {
  const spelled = KUBECTL_READS.map(([, yaml]) => yaml.replace("spec:\n  v: ", ""));
  const spec = Object.fromEntries(
    [...spelled, "\u0085\u2028\u007f", " a\n", "a \n\n", "k".repeat(1025)].map((each) => [each, each]),
  );
  const objects = [...unwrap(parseManifests(text)), { apiVersion: "a.b/v1", kind: "A", metadata: { name: "a" }, spec }];
  expect(await readWithKubectl(unwrap(formatManifests(objects)))).toEqual(objects);
});

test("kubectl reads an object that is written on one line", async () => {
  const spec = { text: "a\n".repeat(500_001), ["k".repeat(1025)]: [1, null, { on: true }] };
  const objects = [{ apiVersion: "a.b/v1", kind: "A", metadata: { name: "a" }, spec }];
  expect(await readWithKubectl(unwrap(formatManifests(objects)))).toEqual(objects);
});
