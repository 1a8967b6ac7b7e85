// What a user does with the installed command.
import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startControlPlane } from "deploywright/testing";
import { kubectl } from "../support/cluster.js";
import { crdOf, objectOf, resourceOf } from "../support/crds.js";
import { configMap, markPodsReady, namespaceNamed, service, workload } from "../support/deploy-tools.js";
import { eventually } from "../support/eventually.js";

type Ended = { code: number | null; stdout: string; stderr: string };
type Started = { soFar: Omit<Ended, "code">; ended: Promise<Ended>; pressCtrlC(): void };

const asText = (objects: object[]): string => objects.map((object) => JSON.stringify(object)).join("\n---\n");
const crd = crdOf(
  "Widget",
  objectOf({ size: { type: "integer" } }, { "x-kubernetes-validations": [{ rule: "self.size < 9" }] }),
);
const widget = (size: number) => ({ ...resourceOf("Widget", { size }), metadata: { name: "a" } });

/** Starts `npx deploywright` as a shell would, in a process group of its own. */
function start(project: string, line: string, input: object[] = [], kubeconfig = join(project, "none")): Started {
  const env = { ...process.env, HOME: project, KUBECONFIG: kubeconfig, NODE_PATH: "", FORCE_COLOR: "" };
  const args = [
    "--no",
    "--offline",
    "--no-update-notifier",
    "--loglevel=error",
    "--",
    "deploywright",
    ...line.split(" "),
  ];
  const child = spawn("npx", args, { cwd: project, env, detached: true });
  const soFar = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) child[name].on("data", (text) => (soFar[name] += text));
  child.stdin.on("error", () => {}).end(asText(input));
  return {
    soFar,
    ended: new Promise((resolve, reject) =>
      child.on("error", reject).on("close", (code) => resolve({ code, ...soFar })),
    ),
    pressCtrlC: () => process.kill(-child.pid!, "SIGINT"),
  };
}

const exits = (code: number, stdout = /(?:)/, stderr = /(?:)/) => ({
  code,
  stdout: expect.stringMatching(stdout),
  stderr: expect.stringMatching(stderr),
});

export async function expectCommandToValidate(project: string): Promise<void> {
  writeFileSync(join(project, "crd.json"), asText([crd]));
  const ended = await start(project, "validate -f - --crds crd.json", [service("web"), widget(9)]).ended;
  expect(ended).toEqual(exits(1, /^<stdin>:3: Widget a: spec: .*self.size < 9.*\n1 violation in 2 objects\n$/));
}

export async function expectCommandToDeploy(project: string): Promise<void> {
  const plane = await startControlPlane({ controllers: true });
  const begin = (line: string, input?: object[]) => start(project, `-n shop ${line}`, input, plane.kubeconfig);
  const deploywright = (line: string, input?: object[]) => begin(line, input).ended;
  const get = (kind: string, name: string) =>
    plane.client.get<any>({ apiVersion: "v1", kind, namespace: "shop", name });
  try {
    await plane.client.create(namespaceNamed("shop"));
    await kubectl(plane, ["apply", "-n", "shop", "-f", "-"], configMap("settings", { kept: "1", dropped: "1" }));
    mkdirSync(join(project, "k8s"));
    writeFileSync(join(project, "k8s/base.yaml"), asText([widget(1), crd, configMap("settings", { kept: "1" })]));
    const release = "-f k8s -f - --set shop --prune --take-over kubectl";
    const frozen = (key: string) => ({ ...configMap("frozen", { key }), immutable: true });

    expect(await deploywright(`diff ${release}`, [frozen("1")])).toEqual(exits(1, /- dropped: "1"/));
    const first = await deploywright(`apply ${release}`, [frozen("1"), service("old")]);
    expect(first).toEqual(exits(0, /Widget shop\/a: create/, /^Applying to https:\/\/127.0.0.1:\d+ .*namespace shop/));
    expect((await get("ConfigMap", "settings")).data).toEqual({ kept: "1" });

    const next = [frozen("2"), workload("Deployment", "web", "web:1")];
    expect(await deploywright(`apply ${release}`, next)).toEqual(exits(2, /skipped: 1/, /--recreate/));
    const interrupted = begin(`apply ${release} --recreate --wait`, next);
    await eventually(() => interrupted.soFar.stderr.includes("Deployment shop/web"), { timeoutMs: 60_000 });
    interrupted.pressCtrlC();
    expect((await interrupted.ended).stderr).toMatch(/interrupted/);
    expect(await get("Service", "old")).toBeDefined();

    await eventually(async () => (await markPodsReady(plane.client, "shop")) > 0);
    expect(await deploywright(`apply ${release} --wait`, next)).toEqual(exits(0, /Service shop\/old: delete/));
    expect(await deploywright(`diff ${release}`, next)).toEqual(exits(0, /^no changes\n$/));
    expect(await deploywright("status --set shop")).toEqual(exits(0, /4 of 4 ready/));
    const listed = await start(project, `list -A -o json --context local --kubeconfig ${plane.kubeconfig}`).ended;
    expect(JSON.parse(listed.stdout)).toMatchObject([{ set: "shop", namespace: "shop" }]);

    expect(await deploywright("apply -f - --set shop --prune")).toEqual(exits(2, /^$/, /--allow-empty/));
    expect(await deploywright("delete --set shop --wait")).toEqual(exits(0, /delete: 4\n$/));
    expect(await get("ConfigMap", "settings")).toBeUndefined();
  } finally {
    await plane.stop();
  }
}
