import { describe, expect, test } from "@jest/globals";
import type { KubeObject, ObjectMeta } from "deploywright";
import { ObjectCache } from "./object-cache.js";

const key = { namespace: "n", name: "a" };
const at = (version: number | string, more: Partial<ObjectMeta> = {}): KubeObject => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { ...key, uid: "u1", resourceVersion: String(version), ...more },
});

function cacheOf(items: KubeObject[], version: string, labelSelector?: string) {
  const changes: string[] = [];
  const cache = new ObjectCache({ apiVersion: "v1", kind: "ConfigMap", labelSelector }, ({ type, object }) =>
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
    cache.apply({ type: "MODIFIED", object: at(9) });
    expect([version(), cache.list()]).toEqual(["10", [at(10)]]);
    cache.apply({ type: "MODIFIED", object: at(11) });
    expect(version()).toBe("11");
  });

  test("is ignored when the watch passed it before its answer came", () => {
    const { cache, version } = cacheOf([], "1");
    cache.apply({ type: "ADDED", object: at(2) });
    cache.apply({ type: "DELETED", object: at(3) });
    cache.noteWritten(at(2));
    expect([version(), cache.list()]).toEqual([undefined, []]);
  });

  test("leaves lists to the server under a selector, until the watch passes it", () => {
    const { cache, version } = cacheOf([], "1", "app=web");
    cache.noteWritten(at(2));
    expect([version(), cache.list()]).toEqual([undefined, undefined]);
    cache.apply({ type: "BOOKMARK", object: at(2) });
    expect(cache.list()).toEqual([]);
  });

  test("leaves reads to the server until the watch shows it, when versions have no order", () => {
    const { cache, version } = cacheOf([at("x")], "x");
    cache.noteWritten(at("z"));
    cache.apply({ type: "MODIFIED", object: at("y") });
    expect(version()).toBeUndefined();
    cache.apply({ type: "MODIFIED", object: at("z") });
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
    cache.apply({ type: "MODIFIED", object: at(2) });
    expect([version(), cache.list()]).toEqual([undefined, undefined]);
    cache.apply({ type: "MODIFIED", object: at(3, { deletionTimestamp: "2030-01-01T00:00:00Z" }) });
    expect(version()).toBe("3");
  });

  test("of what we just made hides the ADDED that is still on its way", () => {
    const { cache, version } = cacheOf([], "1");
    cache.noteWritten(at(2));
    cache.noteDeleted(key, "u1", false);
    cache.apply({ type: "ADDED", object: at(2) });
    expect(version()).toBeUndefined();
    cache.apply({ type: "DELETED", object: at(3) });
    expect(cache.list()).toEqual([]);
  });

  test("of an object that we never saw does not hide a later one of that name for good", () => {
    const { cache, version } = cacheOf([], "1");
    cache.noteDeleted(key, undefined, false);
    cache.apply({ type: "ADDED", object: at(5) });
    expect([cache.isDeleting(key), cache.list()]).toEqual([false, undefined]);
    cache.noteRead(key, at(5), undefined);
    expect(version()).toBe("5");
  });
});
