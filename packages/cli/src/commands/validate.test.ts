import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { command } from "../../../../test/support/command.js";
import { crdOf, resourceOf } from "../../../../test/support/crds.js";
import { configMap } from "../../../../test/support/deploy-tools.js";

const folder = mkdtempSync(join(tmpdir(), "validate-"));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name: string, content: string | object): string {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

const FAULTY = `apiVersion: v1
kind: Service
metadata:
  name: Web
  labels:
    app.kubernetes.io/version: 1.0
spec:
  ports:
    - { name: a, port: "80" }
    - name: b
      port: 70000
      targetPort: 80
      protokol: TCP
---
apiVersion: apps/v1beta1
kind: Deployment
metadata: { name: web }
`;

test("every violation has its line and field, whether of a type or of a rule, and an unknown field is a warning", async () => {
  const { code, stdout } = await command("validate -f - -o json", FAULTY);
  const places = (findings: any[]) => findings.map(({ line, field }) => `${line} ${field}`);
  const { violations, warnings } = JSON.parse(stdout);
  expect([code, places(violations), places(warnings)]).toEqual([
    1,
    [
      "4 metadata.name",
      '6 metadata.labels["app.kubernetes.io/version"]',
      "9 spec.ports[0].port",
      "11 spec.ports[1].port",
      "16 kind",
    ],
    ["13 spec.ports[1].protokol"],
  ]);
  expect((await command("validate -", FAULTY)).stdout).toMatch(/^<stdin>:4: Service Web: metadata.name: /);
});

const crd = crdOf("Widget", { type: "integer", maximum: 3 });
const widget = resourceOf("Widget", 4);

test("a CRD applies from the input or from --crds, and its absence is a warning", async () => {
  const refused = { code: 1, stdout: expect.stringMatching(/Widget.*spec.*3\n1 violation/), stderr: "" };
  expect(await command("validate -f -", [widget, crd])).toEqual(refused);
  expect(await command(["validate", "-", "--crds", file("crd.json", crd)], [widget])).toEqual(refused);
  expect(await command("validate -f -", [widget])).toMatchObject({ code: 0, stderr: expect.stringMatching(/--crds/) });
});

test("a bad CRD is a violation in the input, and an error in --crds", async () => {
  const bad = crdOf("Widget", { type: "string", pattern: "(" });
  expect(await command("validate -", [bad])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/pattern.*\n1 violation/),
  });
  expect(await command(["validate", "-", "--crds", file("bad.json", bad)], [widget])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/bad.json:1: .*pattern/),
  });
});

test("an object that is declared twice names its first place", async () => {
  const { code, stdout } = await command("validate -", [configMap("a"), configMap("a")]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^<stdin>:3: .*already declared at <stdin>:1/)]);
});

test("no Secret's value is shown", async () => {
  const secret = { ...configMap("a", { a: "hunter2!" }), kind: "Secret", stringData: { b: 271828 } };
  const { stdout } = await command("validate - -o json", [secret]);
  expect(JSON.parse(stdout).violations).toHaveLength(2);
  expect(stdout).not.toMatch(/hunter2|271828/);
});

test("a folder gives its manifests, with -R those below it, and each file once", async () => {
  const first = file("app/a.yaml", configMap("a"));
  file("app/b.json", configMap("b"));
  file("app/nested.yaml/c.yml", configMap("c"));
  for (const name of ["README.md", "._a.yaml", "a.yaml~"]) file(`app/${name}`, "[");
  const args = ["validate", "-f", join(folder, "app"), "-f", first];
  expect((await command(args)).stdout).toBe("no violations in 2 objects\n");
  expect((await command([...args, "-R"])).stdout).toBe("no violations in 3 objects\n");
});

test("each file that cannot be parsed is an error", async () => {
  const args = ["validate", file("one.yaml", "kind: [\n"), file("two.yaml", "a: 1\n")];
  const stderr = expect.stringMatching(/one.yaml: .*line.*\n.*two.yaml: .*apiVersion is missing/);
  expect(await command(args)).toEqual({ code: 2, stdout: "", stderr });
});

test("subfolders that are passed over are named, where that matters", async () => {
  const top = dirname(dirname(file("nested/db/a.json", configMap("a"))));
  const unread = /the files in .*db are not read. To read subfolders, pass -R/;
  expect((await command(["validate", top])).stderr).toMatch(unread);
  file("nested/b.json", configMap("b"));
  expect((await command(["apply", top, "--set=shop", "--prune"])).stderr).toMatch(unread);
  expect((await command(["apply", top, "--set=shop", "--prune", "-R"])).stderr).not.toMatch(unread);
  expect((await command(["validate", top])).stderr).toBe("");
});

test("a kustomization is pointed to kustomize", async () => {
  const path = file("overlay/kustomization.yaml", "resources: [a.yaml]");
  expect((await command(["validate", path])).stderr).toMatch(/pipe kubectl kustomize/);
});

test("an endless input is refused at the limit", async () => {
  expect((await command("validate /dev/zero")).stderr).toMatch(/larger than 16 MiB/);
});
