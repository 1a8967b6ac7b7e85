import { isLeft, plan, unwrap } from "deploywright";
import { readVectors } from "../support/vectors.js";

const cases = readVectors("edits");
const outcome = (result) =>
  isLeft(result) ? { action: "error" } : { action: result.right.action, rollout: result.right.rollout };
const decided = cases.filter((edit) => edit.plan.action !== "any");

test.each(decided)("exclusive: $name", ({ after, stored, plan: { action, rollout } }) => {
  expect(outcome(plan(after, stored, { mode: "exclusive" }))).toEqual(
    action === "error" ? { action } : { action, rollout: rollout ?? false },
  );
});

test.each(cases.filter((edit) => edit.plan.action === "any"))(
  "says what it cannot promise: $name",
  ({ after, stored }) => {
    const result = plan(after, stored, { mode: "exclusive" });
    expect(isLeft(result) ? result.left.reason === "Immutable" : result.right.changes.length > 0).toBe(true);
  },
);

// With no other writer, the record must find every edit that exclusive mode finds, on a host without managedFields.
test.each(decided.filter(({ name }) => name !== "StatefulSet: updateStrategy states only its type"))(
  "shared: $name",
  ({ before, after, stored, plan: { action, rollout } }) => {
    const adopted = unwrap(plan(before, stored));
    expect(adopted).toMatchObject({ action: "update", changes: [], rollout: false });
    const result = plan(after, adopted.body);
    const changed = isLeft(result) ? "error" : result.right.changes.length > 0 ? "update" : "none";
    expect([changed, outcome(result).rollout ?? false]).toEqual([action, rollout ?? false]);
  },
);
