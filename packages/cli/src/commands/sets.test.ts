import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { DeploywrightError } from "deploywright";
import { createTestCluster, type TestCluster } from "deploywright/testing";
import { command } from "../../../../test/support/command.js";
import { configMap, observed, secret, service, workload } from "../../../../test/support/deploy-tools.js";

let cluster: TestCluster;
let folder: string;
beforeEach(() => {
  cluster = createTestCluster();
  folder = mkdtempSync(join(tmpdir(), "sets-"));
});
afterEach(() => {
  rmSync(folder, { recursive: true });
  return cluster.close();
});

const run = (line: string | string[], input: string | object[] = "") => cluster.until(command(line, input, cluster));
const APPLY = "apply -f - --set shop --prune";
const members = async (): Promise<string[]> =>
  JSON.parse((await run("list -o json")).stdout).flatMap((set: any) => set.members.map(({ name }: any) => name));

test("diff gives 1 and writes nothing, until apply has made it 0", async () => {
  const objects = [configMap("a"), service("web")];
  expect(await run("diff -f - --set shop", objects)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/create: 2\n$/),
  });
  expect(cluster.writes()).toEqual([]);
  expect(await run(`${APPLY} --context test -n shop`, objects)).toMatchObject({
    code: 0,
    stderr: "Applying to memory (context test, namespace shop)\n",
  });
  expect(await run("diff -f - --set shop -n shop", objects)).toMatchObject({ code: 0, stdout: "no changes\n" });
  expect((await run("diff -f - --set shop -n shop --prune", [objects[0]])).code).toBe(1);
});

test("an apply that changes nothing sends only reads", async () => {
  const objects = [configMap("a"), secret("b", "c"), workload("Deployment", "web", "web:1")];
  await run(APPLY, objects);
  const verbs = new Set<string>();
  const { client } = observed(cluster.client, (verb) => verbs.add(verb));
  expect((await command(APPLY, objects, { client })).code).toBe(0);
  expect([...verbs].sort()).toEqual(["get", "list"]);
});

test.each(["apply", "diff"])("%s names the line of a refused object, and writes none of the others", async (name) => {
  const { code, stderr } = await run(`${name} -f - --set shop`, [configMap("good"), configMap("bad", { key: 1 })]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/error: ConfigMap default\/bad.*\(<stdin>:3\)\n$/)]);
  expect(cluster.writes()).toEqual([]);
});

test("a failure that stops every object is told once", async () => {
  const { client } = observed(cluster.client, (verb) => {
    if (verb === "dryRun") throw new DeploywrightError("Forbidden", "not allowed");
  });
  const { code, stdout, stderr } = await command(APPLY, [configMap("a"), configMap("b")], { client });
  expect([code, stdout, stderr.match(/not allowed/g)]).toEqual([2, "failed: 2\n", ["not allowed"]]);
});

test("a refused inventory is called by that name", async () => {
  const { client } = observed(cluster.client, (verb) => {
    if (verb === "dryRun") throw new DeploywrightError("Forbidden", "not allowed");
  });
  expect((await command(APPLY, [service("web")], { client })).stderr).toMatch(
    /cannot store its inventory: .*not allowed/,
  );
});

test("a forgotten --set is warned of, and a change of set is not", async () => {
  await run(APPLY, [configMap("a")]);
  expect((await run("diff -f - --set other", [configMap("a")])).stderr).not.toMatch(/out of a set/);
  expect((await run("diff -f -", [configMap("a")])).stderr).toMatch(/warning: This takes 1 object out of a set/);
  expect(JSON.parse((await run("apply -f - -o json", [configMap("a")])).stdout).warnings).toHaveLength(1);
  expect(await members()).toEqual([]);
});

test("for an old version of a built-in kind, the advice is the new one, and not a CRD", async () => {
  const { client } = observed(cluster.client, () => {
    throw new DeploywrightError("UnknownKind", "install its CustomResourceDefinition");
  });
  const old = { ...workload("Deployment", "web", "web:1"), apiVersion: "apps/v1beta1" };
  expect((await command("diff -f -", [old], { client })).stderr).toMatch(/Did you mean Deployment in apps\/v1\?/);
});

test("an empty input prunes only with --allow-empty", async () => {
  await run(APPLY, [configMap("a")]);
  expect(await run(APPLY, "# nothing\n")).toMatchObject({ code: 2, stderr: expect.stringMatching(/--allow-empty/) });
  expect(await members()).toEqual(["a"]);
  expect((await run(`${APPLY} --allow-empty`)).code).toBe(0);
  expect(await members()).toEqual([]);
});

test.each([
  ["standard input", () => [join(folder, "a.json"), "-"], /no objects in standard input/],
  ["a named file", () => [join(folder, "a.json"), join(folder, "b.yaml")], /no objects in \S*b\.yaml/],
  ["a file of a folder", () => [folder], /no objects in \S*b\.yaml/],
])("%s that is empty, among other input, prunes only with --allow-empty", async (_, paths, culprit) => {
  await run(APPLY, [configMap("a"), configMap("b")]);
  writeFileSync(join(folder, "a.json"), JSON.stringify(configMap("a")));
  writeFileSync(join(folder, "b.yaml"), "");
  const apply = (...flags: string[]) => run(["apply", "--set=shop", ...flags, ...paths().flatMap((p) => ["-f", p])]);

  expect(await apply()).toMatchObject({ code: 0, stderr: expect.stringMatching(culprit) });
  const { code, stderr } = await apply("--prune");
  expect(stderr).toMatch(culprit);
  expect([code, stderr, await members()]).toEqual([2, expect.stringMatching(/--allow-empty/), ["a", "b"]]);
  expect([(await apply("--prune", "--allow-empty")).code, await members()]).toEqual([0, ["a"]]);
});

test("a folder's file whose objects are commented out is pruned as any other removal", async () => {
  await run(APPLY, [configMap("a"), configMap("b")]);
  writeFileSync(join(folder, "a.json"), JSON.stringify(configMap("a")));
  writeFileSync(join(folder, "b.yaml"), `# ${JSON.stringify(configMap("b"))}\n`);
  expect([(await run(["apply", "--set=shop", "--prune", "-f", folder])).code, await members()]).toEqual([0, ["a"]]);
});

test("an immutable change asks for --recreate, and is made with it", async () => {
  const frozen = (key: string) => [{ ...configMap("a", { key }), immutable: true }];
  await run(APPLY, frozen("1"));
  expect(await run(APPLY, frozen("2"))).toMatchObject({ code: 2, stderr: expect.stringMatching(/pass --recreate/) });
  expect(await run(`${APPLY} --recreate`, frozen("2"))).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/a: recreate/),
  });
});

test("-o json is all that standard output holds, and has no Secret's value", async () => {
  await run(APPLY, [secret("db", "first"), configMap("old")]);
  for (const name of ["diff", "apply"]) {
    const { stdout } = await run(`${name} -f - --set shop --prune --wait -o json`, [secret("db", "second")]);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: true,
      results: [{ ref: { name: "db" }, file: "<stdin>", action: "update" }],
      pruned: [{ ref: { name: "old" }, action: "delete" }],
    });
    expect(stdout).not.toMatch(/first|second|Zmlyc3Q|c2Vjb25k/);
  }
});

test("status shows each member, and delete removes them", async () => {
  cluster.setPodBehavior({ image: "web:typo" }, "imagePullError");
  await run(APPLY, [configMap("a"), workload("Deployment", "web", "web:typo")]);
  expect((await run("list -A")).stdout).toBe("NAMESPACE   SET    MEMBERS\ndefault     shop   2\n");
  expect(await run("status --set shop")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /ConfigMap default\/a +ready.*\nDeployment default\/web +progressing.*\n1 of 2 ready/,
    ),
  });
  expect((await run("status shop")).stderr).toMatch(/does not exist.* For a set, pass --set shop\./);
  expect((await run("status deploy/shop")).stderr).not.toMatch(/--set/);
  expect(await run("status --set shop --wait --timeout 30")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/ImagePullBackOff/),
  });
  await cluster.advance(700_000);
  expect(await run("status --set shop")).toMatchObject({ code: 2, stdout: expect.stringMatching(/web +failed/) });

  expect(await run("delete --set shop --wait")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/delete: 2\n$/),
  });
  expect(await run("status --set shop")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no set default\/shop.*list -A/),
  });
  expect(await run("delete --set shop")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("There is no set default/shop. See deploywright list -A."),
  });
});

test("interrupted at any request, the next run finishes the work", async () => {
  const release = [configMap("new"), service("web")];
  let code = 2;
  let stopAt = 0;
  while (code === 2) {
    await run(APPLY, [configMap("old")]);
    const interrupted = new AbortController();
    let left = stopAt++;
    const { client } = observed(cluster.client, () => left-- === 0 && interrupted.abort());
    const first = await command(APPLY, release, { client, signal: interrupted.signal });
    code = first.code;
    expect(first.stderr.includes("Run the same command again")).toBe(code === 2);
    expect([(await run(APPLY, release)).code, await members()]).toEqual([0, ["new", "web"]]);
  }
  expect(stopAt).toBeGreaterThan(8);
});
