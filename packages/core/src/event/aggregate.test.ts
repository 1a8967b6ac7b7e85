import { expect, test } from "@jest/globals";
import { admitEvent, type EventHistory } from "./aggregate.js";
import { eventRef } from "./event-object.js";

function recorder() {
  let history: EventHistory | undefined;
  return (message: string, now = 0) => {
    const result = admitEvent(history, message, now);
    history = result.history;
    return result.admitted;
  };
}

test("a flood writes 25 times, and what was held back is counted in the next write", () => {
  const record = recorder();
  expect(Array.from({ length: 100 }, () => record("same")).filter(Boolean)).toHaveLength(25);
  expect(record("same", 300_000)).toEqual({ message: "same", combined: false, count: 76 });
});

test("past ten different messages new ones are combined, until ten minutes' rest", () => {
  const record = recorder();
  for (let i = 0; i < 10; i++) expect(record(`m${i}`)?.combined).toBe(false);
  expect(record("m10")).toEqual({ message: "(combined from similar events): m10", combined: true, count: 1 });
  expect(record("m3")?.combined).toBe(false);
  expect(record("m11", 600_000)?.combined).toBe(false);
});

test("a long message is cut", () => {
  expect(recorder()("x".repeat(5000))?.message).toHaveLength(1024);
});

test.each(["system:Node", "a".repeat(253), ":::"])("the Event about %s has a valid name", (name) => {
  const about = { apiVersion: "v1", kind: "Thing", name };
  const ref = eventRef({ about, component: "c", type: "Normal", reason: "R", message: "m", combined: false, count: 1 });
  expect(ref.name).toMatch(/^[a-z0-9][a-z0-9-]{0,199}\.[0-9a-f]{16}$/);
  expect(ref.namespace).toBe("default");
});
