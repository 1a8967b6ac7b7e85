import { expect, test } from "@jest/globals";
import { isStatusOnlyChange } from "./status-change.js";
import { statusAfter } from "./status.js";

const ready = { type: "Ready", status: true, reason: "Up" };
const first = statusAfter(undefined, { replicas: 1, conditions: [ready] }, { generation: 1, now: 0 });
const later = { generation: 1, now: 60_000 };

test("stating the same status later is no change", () => {
  const condition = {
    ...ready,
    status: "True",
    message: "",
    observedGeneration: 1,
    lastTransitionTime: "1970-01-01T00:00:00Z",
  };
  expect(first).toEqual({ replicas: 1, conditions: [condition] });
  expect(statusAfter(first, { replicas: 1, conditions: [ready] }, later)).toBeUndefined();
});

test("the transition time moves with the status alone", () => {
  const timeAfter = (change: object) =>
    (statusAfter(first, { conditions: [{ ...ready, ...change }] }, later) as any).conditions[0].lastTransitionTime;
  expect(timeAfter({ reason: "StillUp" })).toBe("1970-01-01T00:00:00Z");
  expect(timeAfter({ status: false })).toBe("1970-01-01T00:01:00Z");
});

test("a new generation is a change, except on a kind that stores none", () => {
  const next = { generation: 2, now: 0 };
  expect(statusAfter(first, { conditions: [ready] }, next)).toMatchObject({ conditions: [{ observedGeneration: 2 }] });
  expect(statusAfter({ conditions: [{ ...ready, status: "True" }] }, { conditions: [ready] }, next)).toBeUndefined();
});

test("what is not named stays, and undefined removes", () => {
  const status = statusAfter(
    { ...first, url: "u" },
    { replicas: undefined, conditions: [{ ...ready, type: "Other" }] },
    later,
  );
  expect(status).toEqual({
    url: "u",
    conditions: [expect.objectContaining({ type: "Ready" }), expect.objectContaining({ type: "Other" })],
  });
});

test.each([
  [true, { status: { a: 2 } }, { resourceVersion: "2" }],
  [false, { spec: { a: 2 } }, {}],
  [false, { data: {} }, {}],
  [true, { status: { a: 2 } }, { generation: 1 }],
  [false, {}, { generation: 2 }],
  [false, {}, { labels: { a: "b" } }],
  [false, {}, { deletionTimestamp: "2030-01-01T00:00:00Z" }],
])("status only is %s for %j and metadata %j", (expected, fields, metadata) => {
  const object = { apiVersion: "v1", kind: "A", metadata: { name: "a", resourceVersion: "1" }, spec: { a: 1 } };
  expect(isStatusOnlyChange(object, { ...object, ...fields, metadata: { ...object.metadata, ...metadata } })).toBe(
    expected,
  );
});
