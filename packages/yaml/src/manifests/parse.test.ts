import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { isLeft, LIMITS, unwrap } from "@deploywright/model";
import fc from "fast-check";
import { KUBECTL_READS, thing } from "../../../../test/support/kubectl-reads.js";
import { parseManifests } from "./parse.js";

const parse = (input: string | Uint8Array) => unwrap(parseManifests(input));
const namesIn = (input: string | Uint8Array) => parse(input).map(({ metadata }) => metadata.name);
const map = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const json = (name: string) => JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } }, null, "\t");

function refusal(input: string | Uint8Array) {
  const result = parseManifests(input);
  if (!isLeft(result)) throw new Error(`accepted as ${JSON.stringify(result.right)}`);
  return result.left;
}

test.each(KUBECTL_READS)("reads %s as kubectl does", (_, yaml, spec) => {
  expect(parse(thing(yaml))[0]!.spec).toEqual(spec);
});

describe("documents", () => {
  test.each([
    ["nothing", "", []],
    ["only comments and separators", "# a\n---\n---\n# b\nnull\n---\n", []],
    ["several", `---\n${map("a")}--- # next\n\n---\n${map("b")}...\n`, ["a", "b"]],
    ["a directive", `%YAML 1.1\n---\n${map("a")}`, ["a"]],
    ["JSON", json("a"), ["a"]],
    ["JSON objects in a row", `${json("a}")}${json('b"{')}\n${json("c")}`, ["a}", 'b"{', "c"]],
    ["JSON and YAML", `${json("a")}\n---\n${map("b")}`, ["a", "b"]],
    ["flow YAML", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", ["a"]],
    ["files joined with their byte order marks", `\uFEFF${map("a")}---\n\uFEFF${map("b")}`, ["a", "b"]],
    [
      "a List in a List",
      `{apiVersion: v1, kind: List, items: [${json("a")}, {apiVersion: v1, kind: List, items: [${json("b")}]}]}`,
      ["a", "b"],
    ],
    ["a misspelled List", `{apiVersion: v1, kind: list, items: [${json("a")}]}`, ["a"]],
    ["a custom kind with items", "{apiVersion: a.b/v1, kind: Menu, metadata: {name: a}, items: [1]}", ["a"]],
    ["an empty List", "apiVersion: v1\nkind: List\nitems:\n", []],
    ["a custom kind that ends in List", "{apiVersion: a.b/v1, kind: AllowList, metadata: {name: a}, spec: {}}", ["a"]],
  ])("reads %s", (_, text, names) => {
    expect(namesIn(text)).toEqual(names);
  });

  test("gives the items of a typed list their kind", () => {
    expect(parse("{apiVersion: apps/v1, kind: DeploymentList, items: [{metadata: {name: a}}]}")).toEqual([
      { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "a" } },
    ]);
  });

  const text = `${map("é")}data:\n  script: |\n    a\n    😀\n`;
  test.each([
    ["CRLF", text.replaceAll("\n", "\r\n")],
    ["UTF-8 bytes", Buffer.from(`\uFEFF${text}`)],
    ["UTF-16LE", Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
    ["UTF-16 without a mark", Buffer.from(text, "utf16le")],
  ])("reads %s", (_, input) => {
    expect(parse(input)).toMatchObject([{ metadata: { name: "é" }, data: { script: "a\n😀\n" } }]);
  });

  test("keeps __proto__ and constructor as data, merged or not", () => {
    const [{ spec }] = parse(thing("spec:\n  <<: {__proto__: {polluted: 1}}\n  constructor: x")) as any;
    expect(JSON.stringify(spec)).toBe('{"__proto__":{"polluted":1},"constructor":"x"}');
    expect(spec.polluted).toBeUndefined();
  });

  test("gives each alias a copy of its own", () => {
    const [{ spec }] = parse(thing("spec: {a: &v {x: 1}, b: *v}")) as any;
    expect(spec.a).not.toBe(spec.b);
  });
});

describe("integers past 2^53", () => {
  test.each([
    "v: 9007199254740993",
    "v: -9223372036854775808",
    "v: 4611686018427387904",
    "v: 0x20000000000001",
    "v: 123456789012345678901234567890",
    "v: !!int 9007199254740993",
    "spec: {maximum: 9223372036854775807}",
    "openAPIV3Schema: {default: 9223372036854775807}",
    "openAPIV3Schema: {}\nmaximum: 9223372036854775807",
  ])("refuses %j, whose digits would change", (field) => {
    expect(refusal(thing(field)).message).toContain("lose digits");
  });

  test.each(["9007199254740994", "9223372036854776000", "100000000000000000000"])("keeps %s", (digits) => {
    expect(JSON.stringify(parse(thing(`v: ${digits}`))[0]!.v)).toBe(digits);
  });

  test("rounds the bounds in a schema, which are floats to the server", () => {
    const [object] = parse(thing("openAPIV3Schema: {items: {maximum: 9223372036854775807}}"));
    expect(object!.openAPIV3Schema).toEqual({ items: { maximum: 2 ** 63 } });
  });
});

describe("errors", () => {
  test.each([
    ["a quote that ends at the next value", 'a: "b\nc: 1\nd: "e"', /line 10, column 4: a closing quote/],
    ["a bracket that is left open", "a: [b,\n  c", /line 10, column 4: a closing quote or bracket/],
    ["a key among items", "a:\n  - b\n  c: d", /line 12, .*does not line up/],
    ["no space after a colon", "a:b\nc: d", /line 10, .*a space follows each colon/],
    ["an unknown escape", 'a: "\\d"', /line 10, column 5: a backslash/],
    ["a long key", `${"a".repeat(1025)}: b`, /line 10, .*longer than 1024/],
    ["a tab", "data:\n\ta: b", /line 11, column 1: a tab/],
    ["bad indentation", "data:\n    a: b\n  c: d", /line 12, .*indentation/],
    ["a second colon", "data: a: b", /line 10, .*quote a value/],
    ["a template", "data: {{ .Values.data }}", /line 10, column 8: .*render it first/],
    ["an alias of another document", "data: *first", /line 10, .*no anchor/],
    ["a cycle", "data: &a [*a]", /line 10, .*contains it/],
    ["a merge of a scalar", "data: {<<: 1}", /line 10, .*merge key/],
    ["a null key", "data: {~: 1}", /line 10, .*key cannot be empty/],
    ["infinity", "data: .inf", /line 10, .*infinity/],
    ["an integer that would lose digits", "data: 9007199254740993", /line 10, .*lose digits/],
    ["a value that fails its tag", "data: !!int 1.5", /line 10, .*tag/],
    ["a forgotten separator", map("c"), /line 11, .*Put "---" between objects/],
    ["a Markdown fence", "```", /line 10, .*Markdown code fence/],
    ["a // comment", "// note\na: b", /line 10, .*comments/],
    ["a no-break space after a colon", "a:\u00a0b\nc: d", /line 10, .*no-break space/],
    ["no-break spaces as indentation", "data:\n\u00a0\u00a0a: b", /line 11, .*no-break space/],
    ["a control character", "data: \u001b", /line 10, column 7: a control character/],
  ])("names the document and line of %s", (_, tail, message) => {
    const error = refusal(`${map("&first a")}---\n${map("b")}${tail}\n---\n${map("d")}`);
    expect(error).toMatchObject({ reason: "BadRequest", message: expect.stringMatching(message) });
    expect(error.message).toMatch(/^document 2, /);
  });

  test.each([
    ["hello", "document 1, line 1, column 1: the document must be a Kubernetes object, but is a single value."],
    [`[${json("a")}]`, "but is a list"],
    ["# c\napiVersion: v1\n", "document 1, line 2, column 1: kind is missing."],
    ["apiVersion: 1\nkind: A", "apiVersion must be a string"],
    ["apiVersion: v1\nkind: A\nmetadata: a", "metadata must be a map"],
    [
      "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: A}\n- {}",
      "line 5, column 3: items[1].kind is missing",
    ],
    [`${json("a")}\n{"kind": }}`, "document 2, line 8"],
    [Buffer.from(map("é"), "latin1"), "line 4, column 9: the bytes are not valid UTF-8"],
    [Buffer.from(`\uFEFF${map("a")}`, "utf16le").toString(), "pass its bytes"],
    [undefined as never, "takes a string or a Uint8Array"],
  ])("refuses %j", (input, message) => {
    expect(refusal(input).message).toContain(message);
  });

  test.each([
    "*hunter2",
    "!hunter2",
    "@hunter2",
    '"hunter2',
    '"\\hunter2"',
    "|hunter2",
    "hunter2: x",
    "[hunter2",
    "'a' hunter2",
    "!!int hunter2",
    "!!binary hunter2!",
    "{[hunter2]}",
    "a\nhunter2",
  ])("does not quote the value %j", (value) => {
    const error = refusal(`apiVersion: v1\nkind: Secret\nstringData:\n  password: ${value}\n`);
    expect([error.message, error.stack, error.cause].join()).not.toContain("unter2");
  });
});

describe("limits", () => {
  const nested = (depth: number) => thing(`spec: ${"[".repeat(depth)}${"]".repeat(depth)}`);

  test("takes nesting up to the limit, and no more", () => {
    expect(parse(nested(LIMITS.depth))).toHaveLength(1);
    expect(refusal(nested(LIMITS.depth + 1)).message).toContain("nested deeper");
  });

  test("takes a thousand uses of one anchor", () => {
    expect(parse(thing(`a: &a {x: 1}\nspec: [${"*a,".repeat(1000)}]`))[0]!.spec).toHaveLength(1000);
  });

  test("takes a large JSON List, and still finds its faults", () => {
    const items = Array.from({ length: 10 }, (_, i) => ({
      ...JSON.parse(json(`m${i}`)),
      data: { a: "x".repeat(900_000) },
    }));
    expect(parse(JSON.stringify({ apiVersion: "v1", kind: "List", items }))).toHaveLength(10);
    const large = `\n${JSON.stringify(items[0]).slice(0, -1)}`;
    expect(refusal(`${large}, "n": 9007199254740993}`).message).toContain("lose digits");
    expect(refusal(`${large}, "kind": 1}`).message).toBe("document 1, line 2, column 1: kind must be a string.");
  });

  test("refuses hostile input within a heap of 256 MB", () => {
    const script = join(__dirname, "../../../../test/support/hostile-manifests.ts");
    const { stdout, stderr } = spawnSync(process.execPath, ["--max-old-space-size=256", "--import", "tsx", script], {
      encoding: "utf8",
    });
    expect(stderr).toBe("");
    expect(JSON.parse(stdout)).toEqual({
      "too long": expect.stringContaining("larger than 16 MiB"),
      "one huge object": expect.stringContaining("larger than 4 MiB"),
      "a billion laughs": expect.stringContaining("aliases expand"),
      "a billion merges": expect.stringContaining("aliases expand"),
      "a long text, aliased": expect.stringContaining("aliases expand"),
      "bombs in many documents": expect.stringContaining("aliases expand"),
      "deep brackets": expect.stringContaining("nested deeper"),
      "deep blocks": expect.stringContaining("nested deeper"),
      "deep through aliases": expect.stringContaining("nested deeper"),
      "dense tokens": expect.stringContaining("too large for one syntax tree"),
      "one huge quoted text": expect.stringContaining("too large for one syntax tree"),
      "blank lines": expect.stringContaining("over 500000 lines"),
      "empty documents": expect.stringContaining("over 20000 documents"),
      "dense JSON": expect.stringContaining("too large for one syntax tree"),
      "documents on one indented line": expect.stringContaining("over 20000 documents"),
      "a flood of faults": expect.stringContaining("cannot start with"),
    });
  });

  test("returns a result for any damage to a manifest", () => {
    const sample = `${thing("spec:\n  a: &v {x: [1, 'b']}\n  b:\n    <<: *v\n  c: |\n    text\n  d:\n  - \"e\"")}---\n${json("b")}`;
    const pieces = [
      ..."{}[]&*!|>'\"%@`#,:?-\\ \t\n\r\0\uFEFF\ud800".split(""),
      "---\n",
      "...\n",
      "<<: ",
      "!!binary ",
      "? ",
      "- ",
      "*v",
      "&v ",
      "%TAG ! x\n",
      "\\U99999999",
    ];
    const edits = fc.array(fc.tuple(fc.nat(sample.length), fc.nat(4), fc.constantFrom("", ...pieces)), {
      maxLength: 6,
    });
    fc.assert(
      fc.property(edits, (changes) => {
        const result = parseManifests(
          changes.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), sample),
        );
        return isLeft(result)
          ? /^document \d+, line \d+/.test(result.left.message)
          : result.right.every(({ kind }) => kind !== "");
      }),
      { seed: 1, numRuns: 3000 },
    );
    fc.assert(
      fc.property(fc.uint8Array(), (bytes) => "_tag" in parseManifests(bytes)),
      { seed: 1, numRuns: 500 },
    );
  });
});
