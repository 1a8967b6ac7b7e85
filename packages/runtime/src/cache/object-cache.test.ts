import { describe, expect, test } from "@jest/globals";
import type { KubeObject, ObjectMeta } from "deploywright";
import { MUTATION_LIMIT, ObjectCache } from "./object-cache.js";

const key = { namespace: "n", name: "a" };
const at = (version: number | string, more: Partial<ObjectMeta> = {}): KubeObject => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { ...key, uid: "u1", resourceVersion: String(version), ...more },
});

/** Undefined where the server must be asked. */
function listed(cache: ObjectCache, controlledBy?: string) {
  const { objects, complete } = cache.list(undefined, controlledBy);
  return complete ? objects : undefined;
}

function cacheOf(items: KubeObject[], version: string, selectors: object = {}) {
  const changes: string[] = [];
  const cache = new ObjectCache({ apiVersion: "v1", kind: "ConfigMap", ...selectors }, ({ type, object }) =>
    changes.push(`${type} ${object.metadata.name} ${object.metadata.uid}`),
  );
  cache.beginList()(items, version);
  changes.length = 0;
  return { cache, changes, version: () => cache.get(key)?.metadata.resourceVersion };
}

describe("a relist", () => {
  test("reports what was deleted, replaced, changed or added, and nothing else", () => {
    const { cache, changes } = cacheOf(
      ["a", "b", "c", "d"].map((name) => at(1, { name })),
      "1",
    );
    cache.beginList()([at(1), at(5, { name: "b", uid: "u2" }), at(6, { name: "c" }), at(7, { name: "e" })], "7");
    expect(changes).toEqual(["DELETED b u1", "ADDED b u2", "MODIFIED c u1", "ADDED e u1", "DELETED d u1"]);
  });

  test("keeps a write that was made while it was in flight", () => {
    const { cache, version } = cacheOf([at(1)], "1");
    const finish = cache.beginList();
    cache.noteWritten(at(9));
    finish([at(2)], "2");
    expect(version()).toBe("9");
  });

  test("reports other content under a version that a restored server has used again", () => {
    const { cache, changes } = cacheOf([at(5)], "5");
    cache.beginList()([at(5, { labels: { after: "restore" } })], "5");
    expect(changes).toEqual(["MODIFIED a u1"]);
  });

  test("drops earlier writes when the server has gone back to a backup", () => {
    const { cache, version } = cacheOf([at(50)], "50");
    cache.noteWritten(at(60));
    cache.beginList()([at(3)], "3");
    expect(version()).toBe("3");
  });
});

describe("our own write", () => {
  test("hides older events, and gives way to newer ones", () => {
    const { cache, version } = cacheOf([at(8)], "8");
    cache.noteWritten(at(10));
    cache.apply("MODIFIED", at(9));
    expect([version(), listed(cache)]).toEqual(["10", [at(10)]]);
    cache.apply("MODIFIED", at(11));
    expect(version()).toBe("11");
  });

  test("is ignored when the watch passed it before its answer came", () => {
    const { cache, version } = cacheOf([], "1");
    cache.apply("ADDED", at(2));
    cache.apply("DELETED", at(3));
    cache.noteWritten(at(2));
    expect([version(), listed(cache)]).toEqual([undefined, []]);
  });

  test("leaves lists to the server under a field selector, until the watch passes it", () => {
    const { cache, version } = cacheOf([], "1", { fieldSelector: "type=web" });
    cache.noteWritten(at(2));
    expect([version(), listed(cache)]).toEqual([undefined, undefined]);
    cache.apply("BOOKMARK", at(2));
    expect(listed(cache)).toEqual([]);
  });

  test("shows under a label selector only if it matches", () => {
    const { cache } = cacheOf([], "1", { labelSelector: "app=web" });
    const inside = at(2, { name: "inside", labels: { app: "web" } });
    for (const object of [inside, at(3)]) cache.noteWritten(object);
    expect([cache.get(inside.metadata), cache.get(key), listed(cache)]).toEqual([inside, undefined, [inside]]);
  });

  test("leaves reads to the server until the watch shows it, when versions have no order", () => {
    const { cache, version } = cacheOf([at("x")], "x");
    cache.noteWritten(at("z"));
    cache.apply("MODIFIED", at("y"));
    expect(version()).toBeUndefined();
    cache.apply("MODIFIED", at("z"));
    expect(version()).toBe("z");
  });

  test("that removes the last finalizer counts as a delete", () => {
    const terminating = { deletionTimestamp: "2030-01-01T00:00:00Z" };
    const { cache, version } = cacheOf([at(1, { ...terminating, finalizers: ["f"] })], "1");
    cache.noteWritten(at(1, terminating));
    expect([version(), cache.isDeleting(key)]).toEqual([undefined, true]);
  });
});

describe("our own delete", () => {
  test("hides the object until the watch shows it terminating", () => {
    const { cache, version } = cacheOf([at(1)], "1");
    cache.noteDeleted(key, "u1", false);
    cache.apply("MODIFIED", at(2));
    expect([version(), listed(cache)]).toEqual([undefined, undefined]);
    cache.apply("MODIFIED", at(3, { deletionTimestamp: "2030-01-01T00:00:00Z" }));
    expect(version()).toBe("3");
  });

  test("of what we just made hides the ADDED that is still on its way", () => {
    const { cache, version } = cacheOf([], "1");
    cache.noteWritten(at(2));
    cache.noteDeleted(key, "u1", false);
    cache.apply("ADDED", at(2));
    expect(version()).toBeUndefined();
    cache.apply("DELETED", at(3));
    expect(listed(cache)).toEqual([]);
  });

  test("of an object that we never saw does not hide a later one of that name for good", () => {
    const { cache, version } = cacheOf([], "1");
    cache.noteDeleted(key, undefined, false);
    cache.apply("ADDED", at(5));
    expect([cache.isDeleting(key), listed(cache)]).toEqual([false, undefined]);
    cache.noteRead(key, at(5), undefined);
    expect(version()).toBe("5");
  });
});

test("deletes that no event will ever settle do not pile up", () => {
  const { cache } = cacheOf([], "1");
  for (let i = 0; i < 3 * MUTATION_LIMIT; i++) cache.noteDeleted({ name: `never-${i}` }, undefined, false);
  expect(cache.pending).toBeLessThanOrEqual(MUTATION_LIMIT);
});

test("one controller's objects follow changes of hands and our own writes, whatever is pending for another", () => {
  const child = (name: string, uid: string, version: number) =>
    at(version, { name, ownerReferences: [{ apiVersion: "v1", kind: "Pod", name: uid, uid, controller: true }] });
  const { cache } = cacheOf([child("a", "x", 1), child("b", "y", 2), child("c", "y", 3)], "3");
  const names = (uid: string) => listed(cache, uid)?.map(({ metadata }) => metadata.name);
  expect([names("x"), names("y")]).toEqual([["a"], ["b", "c"]]);
  cache.apply("MODIFIED", child("b", "x", 4));
  cache.noteWritten(child("d", "x", 5));
  cache.noteWritten(child("a", "z", 6));
  cache.noteDeleted({ namespace: "n", name: "c" }, "u1", false);
  expect([names("x"), names("y"), names("z")]).toEqual([["b", "d"], undefined, ["a"]]);
});
