import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { run } from "./cli.js";
import { terminalOf } from "./terminal.js";

const folder = mkdtempSync(join(tmpdir(), "deploy-tool-"));
afterAll(() => rmSync(folder, { recursive: true }));

function capture(isTTY = false, env = {}) {
  const written = { stdout: "", stderr: "" };
  const stream = (name: keyof typeof written) => ({ isTTY, write: (text: string) => (written[name] += text) });
  return { written, terminal: terminalOf(stream("stdout"), stream("stderr"), env) };
}

test("the tour shows each thing that it promises, and no Secret's value", async () => {
  const { written, terminal } = capture();
  expect([await run([], terminal), written.stderr]).toEqual([0, ""]);
  const steps = written.stdout.split("\n\n");
  expect(steps).toEqual(
    [
      /Deployment shop\/web: create[^]*successfully rolled out/,
      /Deployment shop\/web: no changes\n +0 writes/,
      /image: "shop\/web:1.0" -> "shop\/web:1.1"/,
      /web:1.2"\n +replicas: 3/,
      /Secret shop\/database: update[^]*update \(rolls the pods\)/,
      /spec.selector cannot change[^]*Nothing was pruned/,
      /Service shop\/web: delete/,
      /Gave up waiting/,
      /warning: .*shop\/web:typo/,
      /back to the template of revision 4[^]*successfully rolled out/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(written.stdout).not.toMatch(/(first|second)-password|Zmlyc3Qt|c2Vjb25k/);
});

test("colour is for terminals that want it, and other people's text cannot bring its own", () => {
  const printed = (isTTY: boolean, env = {}) => {
    const { written, terminal } = capture(isTTY, env);
    terminal.print("a\n\u001b[2J\u009b", "red");
    return written.stdout;
  };
  const plain = "a\\n\\u001b[2J?";
  expect([printed(false), printed(true, { NO_COLOR: "1" })]).toEqual([`${plain}\n`, `${plain}\n`]);
  expect(printed(true)).toBe(`\u001b[31m${plain}\u001b[0m\n`);
});

writeFileSync(join(folder, "empty.yaml"), "# nothing\n");
writeFileSync(join(folder, "broken.yaml"), "kind: [\n");
const unread = ["--kubeconfig", join(folder, "never-read")];

test.each<[string[], RegExp]>([
  [["apply", "app.yaml"], /--kubeconfig FILE/],
  [["apply", ...unread], /name the files/],
  [["apply", "app.yaml", "--prune", ...unread], /needs --set/],
  [["apply", join(folder, "empty.yaml"), "--prune", "--set", "a", ...unread], /no objects in/],
  [["diff", folder, ...unread], /broken.yaml: .*line/],
  [["diff", join(folder, "missing.yaml"), ...unread], /missing.yaml/],
  [["undo", "service/web", ...unread], /KIND is one of/],
  [["undo", "web", "--to-revision", "last", ...unread], /whole number/],
  [["--force"], /Unknown option/],
])("bad command line %# fails before it reads a kubeconfig", async (args, message) => {
  const { written, terminal } = capture();
  expect(await run(args, terminal)).toBe(2);
  expect(written).toEqual({ stdout: "", stderr: expect.stringMatching(message) });
});
