import { expect, test } from "@jest/globals";
import { formatDiff, plan, planAll, type Report, unwrap } from "deploywright";
import { buildConfigMap, buildDeployment, buildObject, buildSecret } from "deploywright/testing";

const stored = (object: any): any => (unwrap(plan(object, undefined)) as any).body;
const diffOf = (before: object, after: object): string => formatDiff(unwrap(plan(after, stored(before))));
const report = (...changes: Report["changes"]): Report => ({
  action: "update",
  changes,
  rollout: false,
  overridden: [],
  warnings: [],
});
const changed = (diff: string): string[] => diff.split("\n").filter((line) => /^[-+]/.test(line));

test("changed fields stand under their parent's path", () => {
  const web = (image: string, version: string) =>
    buildDeployment("web", { image, labels: { "app.kubernetes.io/version": version, [`tier-${version}`]: "x" } });
  expect(diffOf(web("web:1", "1"), web("web:2", "2")).split("\n")).toEqual([
    "Deployment default/web: update (rolls the pods)",
    "@@ metadata.labels",
    '- app.kubernetes.io/version: "1"',
    '+ app.kubernetes.io/version: "2"',
    "+ tier-2: x",
    "- tier-1: x",
    "@@ spec.template.spec.containers[name=app]",
    "- image: web:1",
    "+ image: web:2",
  ]);
});

test("one line of a long file shows with three on each side", () => {
  const file = (value: number) =>
    buildConfigMap("file", {
      "app.ini": Array.from({ length: 99 }, (_, at) => `k${at} = ${at === 50 ? value : 0}\n`).join(""),
    });
  expect(diffOf(file(1), file(2)).split("\n").slice(1)).toEqual([
    '@@ data["app.ini"]',
    "  k47 = 0",
    "  k48 = 0",
    "  k49 = 0",
    "- k50 = 1",
    "+ k50 = 2",
    "  k51 = 0",
    "  k52 = 0",
    "  k53 = 0",
  ]);
});

test("a change deep in a list that is replaced whole says where it is", () => {
  const role = (verb: string) => {
    const rules = Array.from({ length: 20 }, (_, at) => ({
      apiGroups: [""],
      resources: [`r${at}`],
      verbs: [at === 15 ? verb : "get"],
    }));
    return buildObject("rbac.authorization.k8s.io/v1", "Role", "reader", { rules });
  };
  const diff = diffOf(role("get"), role("patch"));
  expect([diff.split("\n")[1], ...changed(diff)]).toEqual(["@@ rules[15].verbs", "-   - get", "+   - patch"]);
});

test("a property added among like ones is shown whole, and a new order of keys is no change", () => {
  const schema = (...names: string[]) => [
    { properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])) },
  ];
  const diff = formatDiff(
    report({ path: "spec.versions", before: schema("a", "c", "d"), after: schema("d", "c", "b", "a") }),
  );
  expect(changed(diff).map((line) => line.replace(/ +/, " "))).toEqual(["+ b:", "+ type: string"]);
});

test.each([
  ["words", (at: number) => `word${at} `],
  ["JSON", (at: number) => `"key${at}":${at},`],
])("an edit in one very long line of %s shows only the pieces around it", (_, piece) => {
  const pieces = Array.from({ length: 20_000 }, (_, at) => piece(at));
  const after = [...pieces.slice(0, 9000), "inserted, ", ...pieces.slice(9000)].join("");
  const diff = formatDiff(report({ path: "data.big", before: pieces.join(""), after }));
  expect(diff).toContain("inserted");
  expect(diff.split("\n").length).toBeLessThan(20);
});

test("no line is longer than 200 characters, and none holds a control character", () => {
  const long = "x".repeat(3000);
  let deep: unknown = "\u001b[2J\r".repeat(200);
  for (let depth = 0; depth < 80; depth++) deep = { [depth === 0 ? long : "a"]: [deep] };
  const diff = formatDiff({
    ...report({ path: `data.${long}`, after: deep }),
    warnings: [`${long}\nforged`],
    overridden: [long],
  });
  expect(diff.split("\n").filter((line) => line.length > 200 || /\p{Cc}|^forged/u.test(line))).toEqual([]);
});

test("values that differ only in type or in a last newline look different", () => {
  for (const [before, after] of [
    [1, "1"],
    [true, "true"],
    [null, "null"],
    ["a\nb", "a\nb\n"],
    ["a", "a "],
    [{}, "{}"],
  ]) {
    const [old, fresh] = changed(formatDiff(report({ path: "spec.value", before, after }))).map((line) =>
      line.slice(1),
    );
    expect(fresh).not.toBe(old);
  }
});

test("a Secret shows which keys change, and no value", () => {
  const diff = diffOf(buildSecret("db", { password: "old-value" }), buildSecret("db", { password: "new-value" }));
  expect(diff.split("\n").slice(1)).toEqual(["@@ data", "- password: (hidden)", "+ password: (hidden)"]);
});

test("a set leaves out what needs nothing, shows what failed, and counts", () => {
  const same = buildConfigMap("same");
  const objects = [same, buildConfigMap("new", { a: "b" }), buildConfigMap("bad", { "not a key": "" })];
  const result = unwrap(planAll(objects, [stored(same)]));
  expect(formatDiff(result)).toMatch(
    /^ConfigMap default\/new: create\n@@ data\n\+ a: b\n\nConfigMap default\/bad: failed\n! .*not a key.*\n\nunchanged: 1, create: 1, failed: 1$/,
  );
  expect(formatDiff(result, { color: true })).toContain("\u001b[32m+ a: b\u001b[0m");
  expect(formatDiff(unwrap(planAll([same], [stored(same)])))).toBe("no changes");
  expect(() => formatDiff(planAll([same]) as any)).toThrow("unwrap");
});
