import { expect, test } from "@jest/globals";
import { command } from "../../../../test/support/command.js";
import { COMMANDS } from "../commands/commands.js";
import { parseCommandLine } from "./parse.js";

test.each<[string, string, object, string[]?]>([
  [
    "-n shop --set apply apply -f a -f - --prune",
    "apply",
    { namespace: "shop", set: "apply", filename: ["a", "-"], prune: true },
  ],
  [
    "apply -f=a -nshop -ojson --context=x=y",
    "apply",
    { filename: ["a"], namespace: "shop", output: "json", context: "x=y" },
  ],
  ["apply -Rf k8s --wait=true --prune --prune=false", "apply", { recursive: true, filename: ["k8s"], wait: true }],
  ["apply -f a.yaml b.yaml -- -c.yaml", "apply", { filename: ["a.yaml"] }, ["b.yaml", "-c.yaml"]],
  ["apply a --take-over helm --take-over=kubectl,Helm", "apply", { takeOver: ["helm", "kubectl", "helm"] }, ["a"]],
  ["status web --timeout 7", "status", { timeout: 7000 }, ["web"]],
  ["delete --timeout=1h1m1.5s", "delete", { timeout: 3_661_500 }],
  ["history web --wait --set a", "history", { wait: true, set: "a" }, ["web"]],
  ["app.yaml --set a", "diff", { set: "a" }, ["app.yaml"]],
  ["-", "diff", {}, ["-"]],
  ["-f app", "diff", { filename: ["app"] }],
])("%s", (line, name, flags, operands = []) => {
  const expected = { command: expect.objectContaining({ name }), flags, operands };
  expect(parseCommandLine(line.split(" "), COMMANDS)).toEqual(expected);
});

test.each<[string, RegExp]>([
  ["aply -f a.yaml", /Unknown command 'aply'. Did you mean apply\?/],
  ["apply -f - --prun", /Unknown option '--prun'. Did you mean --prune\?/],
  ["apply -f - --dry-run=server", /--dry-run.*diff/],
  ["--force", /Unknown option/],
  ["-n shop", /name a command/],
  ["apply", /name the files/],
  ["apply -f", /--filename needs a value/],
  ["apply -f - --set --prune", /--set needs a value/],
  ["apply -f - --kubeconfig=", /--kubeconfig needs a value/],
  ["apply -f - --context=", /--context needs a value/],
  ["apply -f - --prune", /needs --set/],
  ["apply -f - --prune=no", /true or false/],
  ["apply -f - --take-over flux", /kubectl or helm/],
  ["apply -f - --timeout 5min", /such as 90s/],
  ["apply -f missing.yaml", /cannot read missing.yaml: no such file/],
  ["apply -f https://example.com/a.yaml", /no URL/],
  ["list -o yaml", /--output takes json/],
  ["delete", /needs --set/],
  ["delete web --set shop", /deletes that whole set/],
  ["delete -f a.yaml --set shop", /deletes that whole set/],
  ["list web", /Too many arguments/],
  ["apply -k overlay", /no -k. Pipe kubectl kustomize/],
  ["rollout undo web", /status, history or undo/],
  ["describe sts/db", /takes a Deployment/],
  ["status", /--set NAME/],
  ["undo service/web", /KIND is one of/],
  ["undo web --to-revision last", /whole number/],
])("%s is refused before it connects", async (line, message) => {
  expect(await command(line)).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});

test.each([[[]], [["--help"]], [["-h"]], [["help"]]])("%j lists the commands", async (args) => {
  expect(await command(args)).toEqual({ code: 0, stdout: expect.stringMatching(/validate[^]*Exit code/), stderr: "" });
});

test.each(["--version", "version"])("%s gives the package's", async (line) => {
  expect(await command(line)).toEqual({
    code: 0,
    stdout: `${require("../../../../package.json").version}\n`,
    stderr: "",
  });
});

test.each(["apply --help", "help apply", "-h apply"])("%s lists its flags", async (line) => {
  expect(await command(line)).toEqual({ code: 0, stdout: expect.stringContaining("--allow-empty"), stderr: "" });
});
