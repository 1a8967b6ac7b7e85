import { clone, getIn, type KubeObject, refOf } from "@deploywright/model";
import { assertEqual, assertRefused, assertThat, type Clause, withMetadata } from "./trial.js";

const withValue = (object: KubeObject, key: string): KubeObject => ({ ...object, data: { key } });

export const WRITE_CLAUSES: readonly Clause[] = [
  {
    name: "get finds nothing for a missing object",
    needs: [],
    check: async (t) => assertEqual(await t.get(t.configMap("missing")), undefined, "get"),
  },
  {
    name: "get returns what create and update stored",
    needs: [],
    async check(t) {
      const created = await t.create(t.configMap("a"));
      assertEqual([refOf(created), created.data], [refOf(t.configMap("a")), { key: "1" }], "the created object");
      assertEqual(await t.get(created), created, "get after create");
      const updated = await t.update({ ...created, data: { other: "2" } });
      assertEqual(updated.data, { other: "2" }, "the updated data");
      assertEqual(await t.get(created), updated, "get after update");
    },
  },
  {
    name: "objects of two kinds can share a name",
    needs: [],
    async check(t) {
      const configMap = await t.create(t.configMap("a"));
      await t.create(t.object("v1", "Secret", "a", {}));
      assertEqual(await t.get(configMap), configMap, "the ConfigMap");
    },
  },
  {
    name: "a second create is AlreadyExists, and changes nothing",
    needs: [],
    async check(t) {
      const created = await t.create(t.configMap("a"));
      await assertRefused(t.create(withValue(t.configMap("a"), "2")), "AlreadyExists", "a second create");
      assertEqual(await t.get(created), created, "the stored object");
    },
  },
  {
    name: "an update of a missing object is NotFound",
    needs: [],
    async check(t) {
      await assertRefused(t.update(t.configMap("missing")), "NotFound", "the update");
    },
  },
  {
    name: "arguments are left alone, and changing an argument or a result changes nothing stored",
    needs: [],
    async check(t) {
      const sent = t.configMap("a");
      const created = await t.create(sent);
      assertEqual(sent, t.configMap("a"), "the argument of create");
      const edited = withValue(clone(created), "2");
      const updated = await t.update(edited);
      assertEqual(edited, withValue(created, "2"), "the argument of update");
      const stored = clone(updated);
      for (const object of [sent, created, edited, updated, await t.get(sent)])
        Reflect.set(object!.data as object, "key", "x");
      assertEqual(await t.get(sent), stored, "the stored object");
    },
  },
  {
    name: "__proto__, constructor and non-ASCII text are ordinary data",
    needs: [],
    async check(t) {
      const data: unknown = JSON.parse('{"__proto__":"a","constructor":"é 😀 \\u0000\\n\\"<"}');
      assertEqual((await t.get(await t.create({ ...t.configMap("a"), data })))?.data, data, "the data");
    },
  },
  {
    name: "create assigns a uid and resourceVersion, and an update moves only the resourceVersion",
    needs: ["versions"],
    async check(t) {
      const a = await t.create(t.configMap("a"));
      const b = await t.create(t.configMap("b"));
      assertThat(a.metadata.uid && a.metadata.uid !== b.metadata.uid, "each object needs a uid of its own");
      const { uid, resourceVersion } = (await t.update(withValue(a, "2"))).metadata;
      assertEqual(uid, a.metadata.uid, "the uid");
      assertThat(
        resourceVersion && resourceVersion !== a.metadata.resourceVersion,
        "an update needs a new resourceVersion",
      );
    },
  },
  {
    name: "an update with a stale resourceVersion or another uid is a Conflict",
    needs: ["versions"],
    async check(t) {
      const stale = await t.create(t.configMap("a"));
      const fresh = await t.update(withValue(stale, "2"));
      await assertRefused(t.update(withValue(stale, "3")), "Conflict", "a stale update");
      await assertRefused(t.update(withMetadata(fresh, { uid: "another" })), "Conflict", "an update with another uid");
      assertEqual(await t.get(fresh), fresh, "the stored object");
    },
  },
  {
    name: "of concurrent creates, and of concurrent updates from one read, exactly one wins",
    needs: ["versions"],
    async check(t) {
      const race = async (write: (value: string) => Promise<KubeObject>, reason: string): Promise<KubeObject> => {
        const writes = Array.from({ length: 8 }, (_, index) => write(`${reason}-${index}`));
        const results = await Promise.allSettled(writes);
        const winners = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
        assertEqual(winners.length, 1, "the number of winners");
        for (const loser of writes.filter((_, i) => results[i]!.status === "rejected"))
          await assertRefused(loser, reason, "a loser");
        assertEqual(await t.get(winners[0]!), winners[0], "the stored object");
        return winners[0]!;
      };
      const created = await race((value) => t.create(withValue(t.configMap("a"), value)), "AlreadyExists");
      await race((value) => t.update(withValue(created, value)), "Conflict");
    },
  },
  {
    name: "a status write changes only status, and an update everything but",
    needs: ["updateStatus", "serverRules"],
    async check(t) {
      const edited = (object: KubeObject, count: number): KubeObject => ({
        ...object,
        spec: { ...(object.spec as object), minReadySeconds: count },
        status: { collisionCount: count },
      });
      const counts = (object: KubeObject) => [
        getIn(object.spec, ["minReadySeconds"]),
        getIn(object.status, ["collisionCount"]) ?? 0,
      ];
      const created = await t.create(edited(t.deployment("a"), 1));
      assertEqual(counts(created), [1, 0], "spec and status after create");
      assertEqual(
        counts(await t.rewrite(created, (stored) => t.updateStatus(edited(stored, 2)))),
        [1, 2],
        "after a status write",
      );
      assertEqual(counts(await t.rewrite(created, (stored) => t.update(edited(stored, 3)))), [3, 2], "after an update");
    },
  },
  {
    name: "a status write with a stale resourceVersion is a Conflict",
    needs: ["updateStatus", "versions"],
    async check(t) {
      const stale = await t.create(t.deployment("a"));
      await t.rewrite(stale, (object) => t.updateStatus({ ...object, status: { collisionCount: 1 } }));
      await assertRefused(
        t.updateStatus({ ...stale, status: { collisionCount: 2 } }),
        "Conflict",
        "a stale status write",
      );
    },
  },
];
