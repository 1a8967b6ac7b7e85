import { normalize, unwrap } from "@deploywright/model";
import fc from "fast-check";
import { deploymentOf, envOf, objectOf } from "../../../../test/support/objects.js";
import { plan } from "../plan/plan.js";
import { readRecord } from "./record.js";

const KEY = "applied.deploywright/deploywright";
const created = (desired): any => (unwrap(plan(desired, undefined)) as any).body;
const live = created(deploymentOf("web", { container: envOf("A", "B") }));
const record: string = live.metadata.annotations[KEY];
const withRecords = (annotations) => ({ ...live, metadata: { ...live.metadata, annotations } });
const dropsB = deploymentOf("web", { container: envOf("A") });

test("starts with its version, and holds paths but no values", () => {
  expect(record).toMatch(/^1:.*"containers":\{"app":.*"image":"[\w-]{8}"/);
  expect(record).not.toContain("web:1");
});

test("damage anywhere makes it count as none: nothing is removed, and it is written anew", () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 2, max: record.length - 1 }),
      fc.constantFrom("", "~", '"', "\n}"),
      fc.boolean(),
      (at, junk, cut) => {
        const damaged = record.slice(0, at) + junk + (cut ? "" : record.slice(at + 1));
        fc.pre(damaged !== record);
        expect(unwrap(plan(dropsB, withRecords({ [KEY]: damaged })))).toMatchObject({ action: "update", changes: [] });
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("no text makes the reader throw", () => {
  fc.assert(
    fc.property(
      fc.oneof(
        fc.string(),
        fc.json().map((json) => `1:0:0:${json}`),
      ),
      (text) => readRecord(text) === undefined,
    ),
    { seed: 2, numRuns: 1000 },
  );
});

test("a later version is neither guessed at nor overwritten", () => {
  const later = record.replace(/^1/, "2");
  expect((plan(dropsB, withRecords({ [KEY]: later })) as any).left).toMatchObject({
    reason: "Unsupported",
    retryable: false,
  });
  expect(unwrap(plan(dropsB, withRecords({ [KEY]: record, "applied.deploywright/other": later }))).changes).toEqual([]);
});

test("past 16 KiB only the large subtree collapses, and an untouched one needs no managedFields", () => {
  const map = (count) =>
    objectOf("v1", "ConfigMap", "a", {
      metadata: { labels: { a: "b" } },
      data: Object.fromEntries(Array.from({ length: count }, (_, i) => [`key-${i}`, "v"])),
    });
  const large = created(map(5000));
  expect(readRecord(large.metadata.annotations[KEY])).toEqual({
    metadata: { labels: { a: expect.any(String) } },
    data: expect.stringMatching(/^\*/),
  });
  expect(unwrap(plan(map(5000), large)).action).toBe("none");
  expect(unwrap(plan(map(4999), large)).changes).toEqual([{ path: "data.key-4999", before: "v" }]);
});

describe("a record is read by its own shape", () => {
  const KNOWN = "apps/v1";
  const UNKNOWN = "example.com/v1";
  const full = { ...envOf("A", "B"), resources: { limits: { cpu: 0.5, memory: "1Gi" } } };
  const pod = {
    tolerations: [{ key: "a", operator: "Exists" }],
    volumes: [{ name: "v", downwardAPI: { items: [{ path: "p", fieldRef: { fieldPath: "metadata.name" } }] } }],
  };
  const web = (apiVersion, parts) => ({ ...deploymentOf("web", parts), apiVersion });
  const storedBy = (apiVersion) =>
    normalize({ ...created(web(apiVersion, { container: full, pod })), apiVersion: KNOWN });

  test.each([
    ["an item", { container: { ...full, ...envOf("A") }, pod }],
    ["a keyed list", { container: { resources: full.resources }, pod }],
    ["amounts", { container: envOf("A", "B"), pod }],
    ["an unkeyed list, and an item with defaults", { container: full }],
  ])("what was written without the schema loses %s", (_, parts) => {
    const changesAfter = (writer) => unwrap(plan(web(KNOWN, parts), storedBy(writer))).changes;
    expect(changesAfter(KNOWN).length).toBeGreaterThan(0);
    expect(changesAfter(UNKNOWN)).toEqual(changesAfter(KNOWN));
  });

  test("what was written with the schema loses a keyed list and an amount without it", () => {
    const parts = {
      spec: { limits: { cpu: "1" } },
      pod: { overhead: { cpu: "500m" }, hostAliases: [{ ip: "10.0.0.1" }] },
    };
    const live = { ...created(web(KNOWN, parts)), apiVersion: UNKNOWN };
    const { changes } = unwrap(plan(web(UNKNOWN, {}), live));
    expect(changes.map(({ path }) => path).sort()).toEqual([
      "spec.limits",
      "spec.template.spec.hostAliases",
      "spec.template.spec.overhead",
    ]);
  });
});
