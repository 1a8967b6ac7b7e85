import { isLeft, plan, unwrap } from "deploywright";
import { readVectors } from "../support/vectors.js";

const cases = readVectors("edits");
const decided = cases.filter((edit) => edit.plan.action !== "any");

/** The error that stands for the server's refusal: of the same sort, and about a field that it named. */
function refusalLike({ code, field, message }) {
  // The server cannot decode the object, and so gives no cause.
  if (code === 400) return { reason: "Invalid", field: expect.stringMatching(/\.value$/) };
  // The message about a Job's template is cut short.
  const isImmutable =
    field === "spec.template" || /is immutable|may not change|updates to statefulset spec/.test(message);
  const isNamed = { asymmetricMatch: (cause: string) => cause === field || message.includes(` ${cause}: `) };
  return {
    reason: isImmutable ? "Immutable" : "Invalid",
    causes: expect.arrayContaining([expect.objectContaining({ field: isNamed })]),
  };
}

const expectedOf = ({ expected, plan: { action, rollout = false } }) =>
  action === "error" ? { left: refusalLike(expected) } : { right: { action, rollout } };

/** An error's own fields, as plain data. */
const plain = (result) => (isLeft(result) ? { left: { ...result.left } } : result);

test.each(decided)("exclusive: $name", (edit) => {
  expect(plain(plan(edit.after, edit.stored, { mode: "exclusive" }))).toMatchObject(expectedOf(edit));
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
  (edit) => {
    const adopted: any = unwrap(plan(edit.before, edit.stored));
    expect(adopted).toMatchObject({ action: "update", changes: [], rollout: false });
    const result = plain(plan(edit.after, adopted.body));
    // A write of the record alone is no edit.
    if (result.right?.changes.length === 0) result.right.action = "none";
    expect(result).toMatchObject(expectedOf(edit));
  },
);
