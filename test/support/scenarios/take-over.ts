// Objects that other tools made, run on the memory client and on the real server.
import { reconcile, refOf } from "deploywright";
import { editAs, spyOn } from "../laws.js";
import { appOf, deploymentOf, envOf, freshName, namesOf, objectOf, podOf } from "../objects.js";
import { rest } from "../quiet.js";
import { widgetOf } from "../widgets.js";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const takeOver = ["kubectl", "helm"];

export function describeTakeOver(host: Host): void {
  describe("others' objects", () => {
    scenarios(host);
  });
}

type Host = { client: any };

function scenarios(host: Host): void {
  let name: string;
  beforeEach(() => (name = freshName()));
  const web = (parts?: object) => deploymentOf(name, parts);
  const applyAs = (fieldManager) => (object) =>
    host.client.patch(refOf(object), object, { type: "apply", fieldManager });
  const withLastApplied = (object) => ({
    ...object,
    metadata: {
      ...object.metadata,
      annotations: { ...object.metadata.annotations, [LAST_APPLIED]: JSON.stringify(object) },
    },
  });
  const clientSideApply = (object) =>
    host.client.create(withLastApplied(object), { fieldManager: "kubectl-client-side-apply" });

  describe.each([
    ["kubectl apply", clientSideApply],
    ["kubectl apply --server-side", applyAs("kubectl")],
    ["Helm 3", (object) => host.client.create(object, { fieldManager: "helm" })],
    ["Helm 4", applyAs("helm")],
  ])("after %s", (tool, install) => {
    const old = {
      metadata: { labels: { chart: "old" }, annotations: { "helm.sh/resource-policy": "keep" } },
      container: { ...envOf("OLD"), livenessProbe: { tcpSocket: { port: 80 } } },
      pod: { nodeSelector: { disk: "ssd" } },
      spec: { revisionHistoryLimit: 3 },
    };

    test("takeOver leaves what a fresh install would, and hand edits and keep markers", async () => {
      const fresh = (await host.client.dryRun("create", web())).object;
      await install(web(old));
      await editAs(host.client, "kubectl-edit", web(), (live) => (live.metadata.labels.byHand = "yes"));
      const { object, reports } = await rest(host.client, web(), { takeOver }, 2);
      expect([object.spec, object.metadata.labels]).toEqual([fresh.spec, { byHand: "yes" }]);
      expect(object.metadata.annotations["helm.sh/resource-policy"]).toBe("keep");
      expect(object.metadata.annotations[LAST_APPLIED]).toBeUndefined();
      expect(reports[0].warnings).toEqual(tool.startsWith("Helm") ? [expect.stringContaining("helm uninstall")] : []);
    });

    test("what was taken over stays ours without the option", async () => {
      await install(web(old));
      expect((await rest(host.client, web(old), { takeOver }, 2)).reports[0].rollout).toBe(false);
      const { object } = await rest(host.client, web({ container: { name: "new" } }), {}, 2);
      expect([namesOf(podOf(object).containers), object.spec.revisionHistoryLimit]).toEqual([["new"], 10]);
    });

    test("a plain adoption removes nothing and names the option, which still works later", async () => {
      const { spec } = await install(web(old));
      const { reports, object } = await rest(host.client, web(), {}, 2);
      expect([reports[0].warnings, object.spec]).toEqual([[expect.stringMatching(/adopt: false.*takeOver/)], spec]);
      const other = tool.startsWith("Helm") ? "kubectl" : "helm";
      await rest(host.client, web(), { takeOver: [other] }, 1);
      const taken = (await rest(host.client, web(), { takeOver }, 2)).object;
      expect([appOf(taken).env, podOf(taken).nodeSelector, taken.spec.revisionHistoryLimit]).toEqual([
        undefined,
        undefined,
        10,
      ]);
    });

    test("a Secret keeps its keys", async () => {
      await install(
        objectOf("v1", "Secret", name, { metadata: { labels: { chart: "old" } }, data: { generated: "eA==" } }),
      );
      const secret = objectOf("v1", "Secret", name, { data: { ours: "eQ==" } });
      const { object } = await rest(host.client, secret, { takeOver }, 2);
      expect([object.data, object.metadata.labels]).toEqual([{ generated: "eA==", ours: "eQ==" }, undefined]);
      await rest(host.client, secret, {}, 1);
    });

    test("a custom resource needs no schema for it", async () => {
      await install(
        widgetOf(name, {
          colour: "red",
          tls: { secret: "a" },
          source: { name: "a" },
          ports: [{ port: 80 }, { port: 81 }],
        }),
      );
      const { object } = await rest(host.client, widgetOf(name, { ports: [{ port: 81 }] }), { takeOver }, 2);
      expect(object.spec).toEqual({ size: 1, ports: [{ port: 81, protocol: "TCP" }] });
    });
  });

  test("without managedFields, takeOver goes by kubectl's annotation", async () => {
    await clientSideApply(web({ container: envOf("OLD", "EDITED") }));
    await editAs(host.client, "kubectl-edit", web(), (live) => (appOf(live).env[1].value = "by hand"));
    const { object } = await rest(spyOn(host.client, { hidesManagedFields: true }), web(), { takeOver }, 2);
    expect([namesOf(appOf(object).env), object.metadata.annotations[LAST_APPLIED]]).toEqual([["EDITED"], undefined]);
  });

  test("without takeOver, what has to stay names its manager and the option, in a warning or in the error", async () => {
    await applyAs("helm")(web({ container: envOf("A") }));
    await reconcile(host.client, web({ container: envOf("A") }));
    expect((await reconcile(host.client, web())).warnings).toEqual([
      expect.stringMatching(/env\[name=A\] is no longer declared.*helm.*takeOver/),
    ]);

    const service = (port) => objectOf("v1", "Service", name, { spec: { ports: [{ name: "http", port }] } });
    await applyAs("helm")(service(80));
    for (const check of [undefined, "server"] as const)
      await expect(reconcile(host.client, service(8080), { check })).rejects.toThrow(/manager helm.*takeOver/);
  });

  test("adopt: false takes a record, an entry or an owner as proof, and refuses a stranger's object", async () => {
    const map = (suffix, metadata = {}) => objectOf("v1", "ConfigMap", `${name}-${suffix}`, { metadata });
    const owner = await host.client.create(map("owner"));
    const ownerReferences = [
      { apiVersion: "v1", kind: "ConfigMap", name: owner.metadata.name, uid: owner.metadata.uid },
    ];
    await reconcile(host.client, map("record"));
    await host.client.create(map("entry", { labels: { a: "b" } }), { fieldManager: "deploywright" });
    await host.client.create(map("owned", { ownerReferences }), { fieldManager: "someone" });
    await host.client.create(map("stranger", { labels: { a: "b" } }), { fieldManager: "someone" });
    const options = { owner, adopt: false };
    const bare = spyOn(host.client, { hidesManagedFields: true });
    for (const [client, suffix] of [
      [bare, "record"],
      [host.client, "entry"],
      [bare, "owned"],
    ])
      expect((await reconcile(client, map(suffix), options)).warnings).toEqual([]);
    for (const mode of ["shared", "exclusive"] as const)
      await expect(reconcile(host.client, map("stranger"), { ...options, mode })).rejects.toMatchObject({
        reason: "NotOwned",
      });
    expect((await reconcile(bare, map("stranger"), { owner })).warnings).toEqual([
      expect.stringContaining("will be deleted with ConfigMap"),
    ]);
  });
}
