import type { KubeObject } from "@deploywright/model";
import { assertEqual, assertRefused, assertThat, type Clause, type Trial, withMetadata } from "./trial.js";

const HOLD = "contract.deploywright/hold";

function createDependent(t: Trial, name: string, owners: KubeObject[], finalizers?: string[]): Promise<KubeObject> {
  const ownerReferences = owners.map(({ apiVersion, kind, metadata }) => ({
    apiVersion,
    kind,
    name: metadata.name,
    uid: metadata.uid!,
    blockOwnerDeletion: true,
  }));
  return t.create(t.configMap(name, { ownerReferences, finalizers }));
}

const isGone = (stored: KubeObject | undefined): boolean => stored === undefined;

export const DELETE_CLAUSES: readonly Clause[] = [
  {
    name: "delete removes an object, and a second delete is NotFound",
    needs: ["delete"],
    async check(t) {
      const created = await t.create(t.configMap("a"));
      await t.delete(created);
      assertEqual(await t.get(created), undefined, "get after delete");
      await assertRefused(t.delete(created), "NotFound", "a second delete");
    },
  },
  {
    name: "delete honours its preconditions, which an object created again does not meet",
    needs: ["delete", "versions"],
    async check(t) {
      const first = await t.create(t.configMap("a"));
      const { uid, resourceVersion } = first.metadata;
      await t.delete(first, { uid, resourceVersion });
      const second = await t.create(t.configMap("a"));
      await assertRefused(t.delete(second, { uid }), "Conflict", "a delete with the old uid");
      await assertRefused(t.delete(second, { resourceVersion }), "Conflict", "a delete with the old resourceVersion");
      assertEqual(await t.get(second), second, "the stored object");
    },
  },
  {
    name: "finalizers hold a deleted object until the last is removed",
    needs: ["delete", "serverRules"],
    async check(t) {
      const created = await t.create(t.configMap("a", { finalizers: [HOLD] }));
      await t.delete(created);
      const held = await t.get(created);
      assertThat(held?.metadata.deletionTimestamp, "a held object needs a deletionTimestamp");
      await assertRefused(t.create(t.configMap("a")), "AlreadyExists", "a create meanwhile");
      await assertRefused(
        t.update(withMetadata(held, { finalizers: [HOLD, `${HOLD}-more`] })),
        "Invalid",
        "a new finalizer",
      );
      const edited = await t.update({ ...held, data: { key: "2" } });
      await t.update(withMetadata(edited, { finalizers: [] }));
      assertEqual(await t.get(created), undefined, "get after the last finalizer");
    },
  },
  {
    name: "dependents go with their last owner, and theirs with them",
    needs: ["delete", "garbageCollection"],
    async check(t) {
      const owner = await t.create(t.configMap("owner"));
      const other = await t.create(t.configMap("other"));
      const grandchild = await createDependent(t, "grandchild", [await createDependent(t, "child", [owner])]);
      const shared = await createDependent(t, "shared", [owner, other]);
      await t.delete(owner, { propagation: "Background" });
      await t.until(grandchild, isGone);
      await t.until(shared, (stored) => stored?.metadata.ownerReferences?.length !== 2);
      assertEqual(
        (await t.get(shared))?.metadata.ownerReferences?.map(({ uid }) => uid),
        [other.metadata.uid],
        "the owners left",
      );
    },
  },
  {
    name: "a dependent of an owner that has already gone is collected",
    needs: ["delete", "garbageCollection"],
    async check(t) {
      const owner = await t.create(t.configMap("owner"));
      await t.delete(owner);
      await t.create(t.configMap("owner"));
      await t.until(await createDependent(t, "late", [owner]), isGone);
    },
  },
  {
    name: "Orphan keeps the dependents, and drops their references",
    needs: ["delete", "garbageCollection"],
    async check(t) {
      const owner = await t.create(t.configMap("owner"));
      const child = await createDependent(t, "child", [owner]);
      await t.delete(owner, { propagation: "Orphan" });
      await t.until(owner, isGone);
      const orphan = await t.get(child);
      assertThat(orphan && !orphan.metadata.ownerReferences, "the dependent must stay, without an owner");
    },
  },
  {
    name: "Foreground keeps the owner until its blocking dependents have gone",
    needs: ["delete", "garbageCollection", "serverRules"],
    async check(t) {
      const owner = await t.create(t.configMap("owner"));
      const child = await createDependent(t, "child", [owner], [HOLD]);
      await t.delete(owner, { propagation: "Foreground" });
      await t.until(child, (stored) => stored?.metadata.deletionTimestamp);
      assertEqual((await t.get(owner))?.metadata.finalizers, ["foregroundDeletion"], "the waiting owner's finalizers");
      await t.rewrite(child, (object) => t.update(withMetadata(object, { finalizers: [] })));
      await t.until(owner, isGone);
    },
  },
];
