// What makes an update impossible.
import {
  attempt,
  type Kind,
  selectorChangeProblem,
  DeploywrightError,
  describeRef,
  type Finding,
  findUpdateViolations,
  findViolations,
  getIn,
  isLeft,
  type KubeObject,
  type LabelSelector,
  toViolation,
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
  const isLabelSelector = kind.origin !== "crd" && others.length < violations.length;
  if (!isLabelSelector) return violationError("Immutable", next, kind, violations, advice);

  const selectorOf = (object: KubeObject) => getIn(object, SELECTOR) as LabelSelector | undefined;
  const problem = attempt(() => selectorChangeProblem(selectorOf(next), selectorOf(current), options.selectorRule));
  if (isLeft(problem)) return violationError("Immutable", next, kind, violations, advice);
  if (problem.right !== undefined) {
    const message = `${describeRef(ref)}: spec.selector ${problem.right}.${advice}`;
    return new DeploywrightError("Immutable", message, {
      code: 400,
      field: "spec.selector",
      causes: violations.map((finding) => toViolation(finding, kind)),
    });
  }
  return others.length > 0 ? violationError("Immutable", next, kind, others, advice) : undefined;
}

/** What the update would make invalid. What the server has already accepted, we accept: it may be newer than we are. */
export function invalidUpdate(
  next: KubeObject,
  current: KubeObject,
  kind: Kind,
  advice: () => string | undefined,
): DeploywrightError | undefined {
  const violations = findViolations(next, kind, current).filter(({ immutable }) => !immutable);
  if (violations.length === 0) return undefined;
  const identify = ({ position, message }: Finding): string =>
    JSON.stringify([position.filter((step) => typeof step === "string"), message]);
  const accepted = new Map<string, number>();
  // A CRD's rules say themselves which old faults pass.
  const old = kind.origin === "crd" ? [] : findViolations(current, kind, current);
  for (const id of old.map(identify)) accepted.set(id, (accepted.get(id) ?? 0) + 1);
  const fresh = violations.filter((violation) => {
    const left = accepted.get(identify(violation)) ?? 0;
    accepted.set(identify(violation), left - 1);
    return left <= 0;
  });
  if (fresh.length === 0) return undefined;
  const sentence = advice();
  return violationError("Invalid", next, kind, fresh, sentence && ` ${sentence}.`);
}
