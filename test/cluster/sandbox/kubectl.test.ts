// The same kubectl commands against a real control plane and a sandbox.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { refOf } from "deploywright";
import {
  buildDaemonSet,
  buildJob,
  buildObject,
  buildPod,
  type ControlPlane,
  createTestCluster,
  type Sandbox,
  simulateWorkloads,
  startControlPlane,
} from "deploywright/testing";
import { findProgram } from "../../../packages/testing/src/control-plane/programs.js";
import { describePermission, permissionsOf } from "../../../packages/testing/src/rbac/rules.js";
import { rawRequest, untilCached } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { observe } from "../client-node/observe.js";
import { CLAIMING, configMap, deployment, gadget, GADGETS, list, SHOWN } from "./fixtures.js";

const cluster = createTestCluster({ startTime: Date.now() });
const stop = new AbortController();
let plane: ControlPlane;
let sandbox: Sandbox;
let kubelet: Promise<void>;

beforeAll(async () => {
  plane = await startControlPlane({
    controllers: ["deployment", "replicaset", "job", "garbagecollector", "clusterrole-aggregation"],
  });
  kubelet = simulateWorkloads(plane.client, { controllers: false }).run(stop.signal);
  sandbox = await cluster.serve();
}, 300_000);

afterAll(async () => {
  stop.abort();
  await kubelet;
  await plane?.stop();
  await cluster.close();
});

type Outcome = { code: number; stdout: string; stderr: string };

function start({ kubeconfig }: { kubeconfig: string }, command: string, input?: object | string) {
  const flags = ["--kubeconfig", kubeconfig, "--cache-dir", join(dirname(kubeconfig), "kubectl-cache")];
  const child = spawn(findProgram("kubectl"), [...flags, ...command.split(" ")], { timeout: 100_000 });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) child[name].on("data", (chunk) => (output[name] += chunk));
  child.stdin.on("error", () => {}).end(typeof input === "object" ? JSON.stringify(input) : input);
  const ended = once(child, "close").then(([code]): Outcome => ({ code, ...output }));
  return { child, output, ended };
}

/** Without ages, times, generated names and the padding that follows from them. */
const steady = (text: string) =>
  text
    // Names go first, as a Pod's may end like an age: 4m56s.
    .replace(/\bweb-[a-z\d]{6,10}(-[a-z\d]{5})?\b/g, "web-HASH")
    .replace(/\b(\d+m)?\d+[sm]\b/g, "AGE")
    .replace(/\w{3}, \d\d \w{3} \d{4} [\d:]+ \+\d{4}/g, "TIME")
    .replace(/ +/g, " ");

/** Runs a command on both, expects the same exit code and, as far as `view` shows it, output, and gives that. */
async function same(command: string, input?: object | string, view = (text: string) => text): Promise<Outcome> {
  const [real, ours] = await Promise.all(
    [plane, sandbox].map(async (server) => {
      const { code, stdout, stderr } = await start(server, command, input).ended;
      return { code, stdout: view(steady(stdout)), stderr: view(steady(stderr)) };
    }),
  );
  expect({ command, ...ours }).toEqual({ command, ...real });
  return ours!;
}

async function succeeds(...args: Parameters<typeof same>): Promise<string> {
  const outcome = await same(...args);
  expect(outcome).toMatchObject({ code: 0 });
  return outcome.stdout;
}

async function fails(...args: Parameters<typeof same>): Promise<string> {
  const outcome = await same(...args);
  expect(outcome).toMatchObject({ code: 1 });
  return outcome.stderr + outcome.stdout;
}

const matches = (pattern: RegExp) => (text: string) => (text.match(pattern) ?? []).join("\n");
const lastLine = (text: string) => text.trim().split("\n").at(-1)!;

test("a Deployment is applied, compared, scaled, rolled back and deleted", async () => {
  async function rolledOut() {
    await untilCached(plane, "/apis/apps/v1/namespaces/default/deployments/web");
    await succeeds("rollout status deployment/web", undefined, lastLine);
  }
  expect(await succeeds("apply -f -", deployment("web", "web:1"))).toBe("deployment.apps/web created\n");
  await rolledOut();
  expect(await succeeds("get deploy,rs -o wide", undefined, (text) => text.replace(/hash=\w+/, ""))).toContain("2/2");
  expect(await succeeds("get pods")).toContain("1/1 Running 0");
  expect(await succeeds("describe deployment web", undefined, (text) => text.split("Conditions:")[0]!)).toContain(
    "2 desired | 2 updated",
  );
  await succeeds("diff -f -", deployment("web", "web:1"));

  // Only a patch with $retainKeys can drop the default rollingUpdate.
  const next = deployment("web", "web:2", { strategy: { type: "Recreate" } });
  expect(await fails("diff -f -", next, matches(/^[+-] .*/gm))).toContain("+ - image: web:2");
  expect(await succeeds("apply -f -", next)).toContain("configured");
  await rolledOut();
  await succeeds("scale deployment/web --current-replicas=2 --replicas=3");
  await succeeds("rollout undo deployment/web");
  await rolledOut();
  await succeeds("wait deployment/web --for=jsonpath={.status.readyReplicas}=3 --timeout=90s");
  expect(await succeeds("rollout history deployment/web")).toContain("3 <none>");
  expect(await succeeds("get deploy web -o jsonpath={..image}")).toBe("web:1");
  await succeeds("delete deployment web --cascade=foreground");
  expect(await fails("get deployment web")).toContain('deployments.apps "web" not found');
});

test("server-side apply creates, meets a conflict, and forces", async () => {
  await succeeds("apply --server-side -f -", configMap("shared"));
  const rival = "apply --server-side --field-manager=rival -f -";
  expect(await fails(rival, configMap("shared", { a: "2" }), matches(/Apply failed.*\.data\.a/g))).toContain("kubectl");
  await succeeds(`${rival} --force-conflicts`, configMap("shared", { a: "2" }));
  await succeeds("apply -f -", CLAIMING);
  await same("apply -f -", CLAIMING);
  await same("apply --server-side -f -", CLAIMING, matches(/serverside-applied|conflict with "[\w-]+"/g));
  await succeeds("apply --dry-run=server -f -", configMap("dry"));
  await succeeds("delete configmap shared --dry-run=server");
  const owners = "get configmap -l test -o jsonpath={..manager},{..data} --show-managed-fields";
  expect(await succeeds(owners)).toBe('kubectl rival,{"a":"2"}');
});

test("mistakes are refused alike", async () => {
  const reasons = matches(/\(\w+\)|unknown field "\w+"/g);
  expect(await fails("apply -f -", { ...configMap("typo"), dta: {} }, reasons)).toContain('unknown field "dta"');
  expect(await fails("apply -f -", list({ ...configMap("typo"), dta: {} }), matches(/unknown field "\w+"/g))).toContain(
    "dta",
  );
  expect((await same("apply --validate=warn -f -", { ...configMap("typo"), dta: {} })).stderr).toContain("Warning");
  expect(await fails("create -f -", configMap("typo"))).toContain("already exists");
  const stale = { ...configMap("typo"), metadata: { name: "typo", resourceVersion: "1" } };
  expect(await fails("replace -f -", stale)).toContain("the object has been modified");
  const negative = deployment("bad", "web:1", { replicas: -1 });
  expect(await fails("apply -f -", negative, matches(/^The .* is invalid: [\w.]+/g))).toContain("spec.replicas");
  expect(await fails("get configmaps --as=system:serviceaccount:default:nobody")).toContain("cannot list");
  await fails("get configmaps --token=wrong", undefined, matches(/You must be logged in/g));
});

test("the standard roles give the server's rights, and auth can-i tells them", async () => {
  const roles = ["view", "edit", "admin", "cluster-admin", "system:auth-delegator"];
  const bindings = roles.map((name, index) =>
    buildObject("rbac.authorization.k8s.io/v1", "RoleBinding", `standard-${index}`, {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
      subjects: [{ kind: "ServiceAccount", name: `holder-${index}` }],
    }),
  );
  await succeeds("apply -f -", list(...bindings));
  const holder = (index: number) => `system:serviceaccount:default:holder-${index}`;
  const rightsOn = async (server: Sandbox | ControlPlane, user: string) => {
    const path = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews";
    const { body } = await rawRequest(
      server,
      "POST",
      path,
      { spec: { namespace: "default" } },
      { "impersonate-user": user },
    );
    return new Set(
      [...body.status.resourceRules, ...body.status.nonResourceRules].flatMap(permissionsOf).map(describePermission),
    );
  };
  for (const user of [...roles.keys()].map(holder))
    await eventually(async () => expect(await rightsOn(sandbox, user)).toEqual(await rightsOn(plane, user)));
  await succeeds("auth can-i * *");
  await succeeds(`auth can-i get deploy/web --subresource=scale --as=${holder(0)}`);
  expect(await fails(`auth can-i get secrets --as=${holder(0)}`)).toBe("no\n");
  await fails(`auth can-i get pods -A --as=${holder(0)}`);
  await succeeds(`auth can-i --list --as=${holder(0)}`, undefined, matches(/^jobs\.batch .*/gm));
});

test("get -w shows each change", async () => {
  await succeeds("apply -f -", configMap("watched"));
  const watches = [plane, sandbox].map((server) => start(server, "get cm -w -l test=watched --output-watch-events"));
  const shown = (word: string) => eventually(() => watches.every(({ output }) => output.stdout.includes(word)));
  try {
    await shown("ADDED");
    await succeeds('patch configmap watched --type=json -p [{"op":"add","path":"/data/b","value":"2"}]');
    await succeeds("delete configmap watched");
    await shown("DELETED");
  } finally {
    for (const { child } of watches) child.kill();
  }
  const [real, ours] = await Promise.all(watches.map(async ({ ended }) => steady((await ended).stdout)));
  expect(ours).toBe(real);
  expect(ours).toContain("MODIFIED watched 2");
});

test("a CRD is served, with its names, columns, subresources and digits", async () => {
  await succeeds("apply -f -", GADGETS);
  // kubectl fails on a CRD that has no conditions yet.
  await eventually(async () => Boolean((await plane.client.get<any>(refOf(GADGETS))).status.conditions));
  await succeeds("wait crd/gadgets.example.com --for=condition=Established --timeout=90s");
  await eventually(async () => (await start(plane, "explain gadgets").ended).code === 0);
  await succeeds("apply -f -", gadget("one"));
  const status = '{"status":{"conditions":[{"type":"Other","status":"False"},{"type":"Ready","status":"True"}]}}';
  await succeeds(`patch gizmo one --subresource=status --type=merge -p ${status}`);
  await succeeds("scale gd/one --replicas=4");
  expect(await succeeds("get toys -o wide")).toContain('one 4 True blue ["a","b"] a b AGE');
  expect(await succeeds("explain gadgets.spec.size")).toContain("How many there are.");
  await succeeds("api-resources --api-group=example.com");
  for (const serial of ["9007199254740993", "9007199254740992"]) {
    expect(await succeeds(`patch gd one --type=merge -p {"spec":{"serial":${serial}}}`)).toContain("patched\n");
    expect(await succeeds("get gd -o jsonpath={..serial},{..generation}")).toContain(serial);
  }
  const watches = [plane, sandbox].map((server) => start(server, "get gd -w --output-watch-events"));
  await eventually(() => watches.every(({ output }) => output.stdout.includes("ADDED")));
  await succeeds("delete crd gadgets.example.com");
  for (const { ended } of watches)
    expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining("DELETED") });
});

test("built-in kinds have the server's columns", async () => {
  await succeeds("apply -f -", list(...SHOWN, buildJob("once"), buildPod("alone")));
  const kinds = SHOWN.map(({ kind }) => kind.toLowerCase()).join(",");
  expect(await succeeds(`get ${kinds} -l test=columns -o wide`)).toContain("80/TCP");
  await succeeds(`describe ${kinds} -l test=columns`, undefined, matches(/^Name:.*/gm));
  await succeeds("wait job/once --for=condition=Complete --timeout=90s");
  expect(await succeeds("get job/once pod/alone")).toContain("Complete 1/1");
  await succeeds("apply -f -", buildDaemonSet("agent"));
  await succeeds("get daemonset -o wide", undefined, matches(/^NAME.*/g));
});

test("client-node's typed APIs and informer see the same", async () => {
  const [real, ours] = await Promise.all([plane, sandbox].map((server) => observe("sandbox.ts", server)));
  expect(ours).toEqual(real);
  expect(ours).toMatchObject({
    typed: { patched: { a: "1", b: "2" }, replicas: 2, missing: 404, left: 0 },
    informer: ["add 1", "update 2", "delete 2"],
  });
});

test("a command that sends protobuf is told what to do instead", async () => {
  const { code, stderr } = await start(sandbox, "create namespace shop").ended;
  expect(code).toBe(1);
  expect(stderr).toMatch(/UnsupportedMediaType.*does not read protobuf.*kubectl apply/);
});
