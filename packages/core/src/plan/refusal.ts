// What makes an update impossible.
import {
  checkSelectorCompatibility,
  DeploywrightError,
  describeRef,
  type Finding,
  findUpdateViolations,
  findViolations,
  getIn,
  isLeft,
  type KubeObject,
  type LabelSelector,
  violationError,
} from "@deploywright/model";
import type { Intent } from "./intent.js";

const SELECTOR = ["spec", "selector"];

/** Why the step from `current`, which has its status, to `next` takes a new object, if it does. */
export function immutableChange(
  next: KubeObject,
  current: KubeObject,
  { kind, ref, options }: Intent,
): DeploywrightError | undefined {
  const violations = findUpdateViolations(next, current, kind);
  if (violations.length === 0) return undefined;
  const advice = kind.neverRecreate
    ? ` Keep the live value: a ${kind.kind} is never recreated, since that would destroy what it holds.`
    : ' Keep the live value, or pass onImmutable: "recreate" to replace the object.';

  const others = violations.filter(({ position }) => position.join() !== SELECTOR.join());
  if (others.length < violations.length) {
    const [after, before] = [next, current].map((object) => getIn(object, SELECTOR) as LabelSelector | undefined);
    const verdict = checkSelectorCompatibility(after, before, { rule: options.selectorRule });
    if (isLeft(verdict)) {
      const { code } = verdict.left;
      const message = verdict.left.message.replace(/ Keep the selector.*$/, advice);
      return new DeploywrightError("Immutable", `${describeRef(ref)}: ${message}`, {
        code,
        field: "spec.selector",
      });
    }
  }
  return others.length > 0 ? violationError("Immutable", next, kind, others, advice) : undefined;
}

/** Refuses what the update would make invalid. What the server has already accepted, we accept: it may be newer than we are. */
export function checkValidUpdate(next: KubeObject, current: KubeObject, { kind }: Intent): void {
  const violations = findViolations(next, kind);
  if (violations.length === 0) return;
  const identify = ({ position, message }: Finding): string =>
    JSON.stringify([position.filter((step) => typeof step === "string"), message]);
  const accepted = new Map<string, number>();
  for (const id of findViolations(current, kind).map(identify)) accepted.set(id, (accepted.get(id) ?? 0) + 1);
  const fresh = violations.filter((violation) => {
    const left = accepted.get(identify(violation)) ?? 0;
    accepted.set(identify(violation), left - 1);
    return left <= 0;
  });
  if (fresh.length > 0) throw violationError("Invalid", next, kind, fresh);
}
