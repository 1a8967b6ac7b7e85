// The library's advice is turned into flags by its words, so each piece is provoked here: a rewording must fail a test.
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { createTestCluster, type TestCluster } from "deploywright/testing";
import { command } from "../../../../test/support/command.js";
import { configMap, workload } from "../../../../test/support/deploy-tools.js";
import { connectByKubeConfig } from "../connect.js";
import { messageOf } from "./wording.js";

let cluster: TestCluster;
beforeEach(() => {
  cluster = createTestCluster();
});
afterEach(() => cluster.close());

const said = async (line: string, input: object[]) => (await cluster.until(command(line, input, cluster))).stderr;

test("kubectl's object", async () => {
  const theirs = configMap("a", { old: "1" });
  const metadata = { ...theirs.metadata, namespace: "default" };
  await cluster.admin.create({ ...theirs, metadata }, { fieldManager: "kubectl-client-side-apply" });
  const text = await said("apply -f -", [configMap("a")]);
  expect(text).toMatch(/is adopted\..*pass --take-over kubectl/);
  expect(text).not.toMatch(/adopt: false/);
});

test("a finalizer of what is pruned", async () => {
  await said("apply -f - --set shop", [
    { ...configMap("a"), metadata: { name: "a", finalizers: ["example.com/x"] } },
    configMap("c"),
  ]);
  expect(await said("apply -f - --set shop --prune", [configMap("b")])).toMatch(/Pass --wait to delete/);
});

test("a trigger's missing source", async () => {
  const web = workload("Deployment", "web", "web:1");
  web.spec.template.spec.containers[0].envFrom = [{ secretRef: { name: "db" } }];
  expect(await said("apply -f - --triggers", [web])).toMatch(/Create it, or mark the reference optional/);
});

test("a wait that ends", async () => {
  cluster.setPodBehavior({}, "stall");
  const text = await said("apply -f - --wait --timeout 9", [workload("Deployment", "web", "web:1")]);
  expect(text).toMatch(/Gave up waiting after 9 s/);
});

test("bad names", async () => {
  expect(await said("apply -f - --set Shop", [configMap("a")])).toMatch(/error: --set must be/);
  expect(await said("apply -f - --set shop -n A", [configMap("a")])).toMatch(/error: --namespace /);
  const { kubeconfig } = await cluster.serve();
  expect(await connectByKubeConfig({ kubeconfig, context: "nope" }, {}).catch(messageOf)).toMatch(/--context names/);
});
