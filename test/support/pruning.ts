import { describe, expect, test } from "@jest/globals";
import {
  type KubeObject,
  reconcile,
  reconcileAll,
  type ReconcileAllOptions,
  refOf,
  type TypedPorts,
} from "deploywright";
import { configMap, inNamespace, namespaceNamed, observed, secret, service, workload } from "./deploy-tools.js";

let namespaces = 0;

/** What pruning must do on any client. */
export function describePruning(open: () => TypedPorts): void {
  async function setUp(scope: string, mode: "shared" | "exclusive") {
    const namespace = `pruning-${++namespaces}`;
    const host = open();
    await host.create(namespaceNamed(namespace));
    const makeOwner = (name: string) =>
      host.create<KubeObject>({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } });
    const owner = await makeOwner("app");
    const options: ReconcileAllOptions = {
      namespace,
      mode,
      prune: true,
      ...(scope.includes("set") && { set: "app" }),
      ...(scope.includes("owner") && { owner }),
    };
    const read = (object: any): Promise<any> => host.get(refOf(inNamespace(namespace, object)));
    return { host, namespace, makeOwner, owner, options, read };
  }
  const names = ({ pruned }: { pruned: any[] }) => pruned.map(({ ref, action }) => `${action} ${ref.kind}/${ref.name}`);

  describe.each([
    ["a set", "shared"],
    ["a set", "exclusive"],
    ["an owner", "shared"],
    ["an owner", "exclusive"],
    ["an owner's set", "shared"],
  ] as const)("pruning %s in %s mode", (scope, mode) => {
    test("removes what left, whole kinds too, workloads first, and then rests", async () => {
      const { host, options, read, namespace } = await setUp(scope, mode);
      const paused = workload("Deployment", "web", "web:1", { replicas: 0 });
      await reconcileAll(host, [configMap("kept"), configMap("gone"), service("web"), paused], options);

      const { client, writes } = observed(host);
      const expected = ["delete Deployment/web", "delete ConfigMap/gone", "delete Service/web"];
      expect(names(await reconcileAll(client, [configMap("kept")], { ...options, dryRun: true }))).toEqual(expected);
      expect(writes).toEqual([]);
      expect(names(await reconcileAll(client, [configMap("kept")], options))).toEqual(expected);
      expect(await Promise.all([configMap("gone"), service("web"), paused].map(read))).toEqual([
        undefined,
        undefined,
        undefined,
      ]);

      writes.length = 0;
      expect(await reconcileAll(client, [configMap("kept")], options)).toMatchObject({
        ok: true,
        pruned: [],
        warnings: [],
      });
      expect(writes).toEqual([]);
      await reconcileAll(client, [], options);
      expect((await host.list({ apiVersion: "v1", kind: "ConfigMap", namespace })).items).toEqual([]);
    });

    test("never touches what is another owner's, a namesake owner's, another set's or manager's, or unmanaged", async () => {
      const { host, options, read, namespace, makeOwner, owner } = await setUp(scope, mode);
      await reconcileAll(host, [configMap("gone"), configMap("adopted")], options);
      const { labels, annotations } = (await read(configMap("gone"))).metadata;
      const create = (name: string, metadata: object) =>
        host.create({ ...configMap(name), metadata: { name, namespace, ...metadata } });
      const controlledBy = ({ apiVersion, kind, metadata: { name, uid } }: KubeObject) => [
        { apiVersion, kind, name, uid, controller: true },
      ];

      const rival = await makeOwner("rival");
      const namesake = { ...owner, metadata: { ...owner.metadata, uid: "11111111-1111-4111-8111-111111111111" } };
      await reconcileAll(host, [configMap("rivals")], { ...options, owner: rival });
      await reconcileAll(host, [configMap("namesakes")], { ...options, owner: namesake });
      await reconcileAll(host, [configMap("other-sets")], { ...options, set: "other" });
      await reconcile(host, configMap("other-managers"), { namespace, owner, mode, fieldManager: "other" });
      await create("unmanaged", {});
      await create("copy", { labels, annotations });
      await create("names-our-owner", { ownerReferences: controlledBy(owner) });
      const adopted = await read(configMap("adopted"));
      await host.update({ ...adopted, metadata: { ...adopted.metadata, ownerReferences: controlledBy(rival) } });

      const { client, writes } = observed(host);
      const others = async () =>
        (await host.list({ apiVersion: "v1", kind: "ConfigMap", namespace })).items.filter(
          ({ metadata }) => !/^(gone|deploywright-)/.test(metadata.name),
        );
      const before = await others();
      expect(before).toHaveLength(8);
      expect(names(await reconcileAll(client, [], options))).toEqual(["delete ConfigMap/gone"]);
      expect(await others()).toEqual(before);
      expect(writes.filter((write) => !write.includes("/deploywright-"))).toEqual(["delete ConfigMap/gone"]);
    });

    test("does not run when anything failed", async () => {
      const { host, options } = await setUp(scope, mode);
      await reconcileAll(host, [secret("gone", "x")], options);
      const failed = await reconcileAll(host, [configMap("bad", { key: 1 })], options);
      expect(failed).toMatchObject({
        ok: false,
        pruned: [],
        warnings: [expect.stringContaining("Nothing was pruned")],
      });
      expect(names(await reconcileAll(host, [], options))).toEqual(["delete Secret/gone"]);
    });

    test("spares an object that changes hands between the list and the delete", async () => {
      const { host, options, read } = await setUp(scope, mode);
      await reconcileAll(host, [secret("taken", "x")], options);
      const { client } = observed(host, async (verb, subject) => {
        if (`${verb} ${subject}` !== "delete Secret/taken") return;
        const { metadata, ...rest } = await read(secret("taken", ""));
        await host.update({ ...rest, metadata: { ...metadata, labels: {}, ownerReferences: [] } });
      });
      expect(await reconcileAll(client, [], options)).toMatchObject({ ok: true, pruned: [] });
      expect(await read(secret("taken", ""))).toBeDefined();
    });
  });
}
