import {
  clone,
  DeploywrightError,
  describeInput,
  equal,
  isObject,
  type KubeObject,
  toWire,
  type Violation,
} from "@deploywright/model";
import type { KindDetails } from "../kind/define-kind.js";
import type { AdmissionVerdict } from "../kind/options.js";

/** The object after the kind's `mutate`. */
export async function mutated(
  { options }: KindDetails,
  object: KubeObject,
  previous?: KubeObject,
): Promise<KubeObject> {
  if (declaresNothingNew(object, previous)) return object;
  const given = clone(object);
  const answer = await refusingOnError(object, async () => options.mutate?.(given as never, clone(previous) as never));
  // An arrow function that assigns to a field also returns that value.
  return toWire(isObject(answer) && answer.kind === object.kind ? answer : given) as KubeObject;
}

/** Throws `Invalid` if the kind's `validate` refuses the write. */
export async function assertAdmitted(
  { options }: KindDetails,
  object: KubeObject,
  previous?: KubeObject,
): Promise<void> {
  if (declaresNothingNew(object, previous)) return;
  const verdict = await refusingOnError(object, async () =>
    options.validate?.(clone(object) as never, clone(previous) as never),
  );
  const causes = violationsOf(verdict);
  if (causes.length === 0) return;
  const problems = causes.map(({ field, message }) => (field ? `${field}: ${message}` : message));
  throw refusal(object, problems.join("; "), { causes, field: causes[0]?.field || undefined });
}

const declaredPart = ({ spec, metadata }: KubeObject) => [spec, metadata.labels ?? {}, metadata.annotations ?? {}];

/** The removal of a finalizer is such a write, and so is a migration. */
const declaresNothingNew = (object: KubeObject, previous: KubeObject | undefined): boolean =>
  previous !== undefined && equal(declaredPart(object), declaredPart(previous));

function violationsOf(verdict: AdmissionVerdict): Violation[] {
  return [verdict].flat().flatMap((problem) => {
    if (typeof problem === "string" && problem !== "")
      return [{ field: "", reason: "FieldValueInvalid", message: problem }];
    return isObject(problem) ? [{ reason: "FieldValueInvalid", ...problem }] : [];
  });
}

function refusal(
  object: KubeObject,
  problem: string,
  details: ConstructorParameters<typeof DeploywrightError>[2],
): DeploywrightError {
  return new DeploywrightError("Invalid", `${describeInput(object)}: ${problem}`, details);
}

async function refusingOnError<T>(object: KubeObject, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (cause) {
    if (cause instanceof DeploywrightError) throw cause;
    throw refusal(object, String((cause as Error | undefined)?.message ?? cause), { cause });
  }
}
