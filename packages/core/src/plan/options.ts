import {
  type Catalog,
  DeploywrightError,
  isObject,
  labelKeyProblem,
  type ObjectInput,
  OptionChecker,
} from "@deploywright/model";

/**
 * `"shared"`: others write to the object too. `"exclusive"`: it becomes exactly what is declared, and has no record.
 *
 * Both keep status, finalizers, owner references, the revision and restart annotations, an omitted replica count, and
 * what the platform gives a kind, such as a Service's addresses and node ports, a Job's selector or a claim's binding.
 *
 * In shared mode:
 * - A default that depends on a changed field, such as the pull policy, follows it.
 * - A declared `false`, `0`, `""` or empty unkeyed list is a claim, so a hand edit of it is undone.
 * - Declared items keep their order, and another's item stays behind the one that it followed. An unkeyed list is one
 *   value, and so are items that share a key.
 * - A dropped volume that someone else's container mounts stays, with a warning.
 * - Declaring the value that someone set by hand needs no write, so the path stays theirs until it next changes.
 * - An update keeps what admission wrote, unless it rolls the pods anyway: then it sees the declared values.
 * - The record is not trusted alone, since `kubectl rollout undo` restores an old one and `kubectl replace` wipes it.
 */
export type Mode = "shared" | "exclusive";

/**
 * A Secret or ConfigMap, in the object's namespace, whose change rolls the pods. `name` names the annotation.
 * The digest covers `data` and `binaryData` only. A Secret's is salted with its uid, so recreating the Secret rolls the
 * pods. A custom kind works if its pod template is at `spec.template`.
 */
export type RolloutTrigger =
  | { readonly name: string; readonly secretName: string; readonly configMapName?: undefined }
  | { readonly name: string; readonly configMapName: string; readonly secretName?: undefined };

/** A tool that an object can be taken over from. */
export type Tool = NonNullable<PlanOptions["takeOver"]>[number];

/** Options of `plan`. */
export type PlanOptions = {
  /** The kinds that are known, custom ones included. Default: the built-in ones. */
  readonly catalog?: Catalog | undefined;
  /**
   * Who we are, as a valid label name. Two managers can share an object. Default `"deploywright"`; in a controller,
   * its name.
   */
  readonly fieldManager?: string | undefined;
  /** Default `"shared"`. */
  readonly mode?: Mode | undefined;
  /** For an object that states none. Default: the owner's. */
  readonly namespace?: string | undefined;
  /** A stored object that becomes the controller. An object that another owner controls is an error. */
  readonly owner?: ObjectInput | undefined;
  /** `false`: the stated count is used on create only. An omitted count always keeps the live one. Default `true`. */
  readonly enforceReplicas?: boolean | undefined;
  /** `false`: the object should not exist. Default `true`. */
  readonly enabled?: boolean | undefined;
  /**
   * Paths that are set on create, then neither compared nor overwritten. `[*]` matches every item or key, and a new
   * item counts as created. A path that matches nothing declared or live gets a warning.
   */
  readonly ignore?: readonly string[] | undefined;
  /** `"fail"`: update only. Default `"create"`. */
  readonly onMissing?: "create" | "fail" | undefined;
  /**
   * `"recreate"`: validate, delete, create. The new object keeps its owners and an omitted replica count; what others
   * added is gone, and is listed in `changes`. Never for a kind that holds data, such as a claim. Default `"fail"`.
   */
  readonly onImmutable?: "fail" | "recreate" | undefined;
  /** `"subset"` is for hosts with mutable selectors. Default `"immutable"`. */
  readonly selectorRule?: "immutable" | "subset" | undefined;
  /** What rolls the pods when it changes. `"auto"`: every Secret and ConfigMap that the pod template refers to. */
  readonly rolloutTriggers?: "auto" | readonly RolloutTrigger[] | undefined;
  /** The stored Secrets and ConfigMaps that the triggers name. `reconcile` reads those that are not here. */
  readonly sources?: readonly (ObjectInput | undefined | null)[] | undefined;
  /**
   * `"empty"`: a missing source counts as absent, as an optional one always does. Default `"fail"`, which is
   * retryable.
   */
  readonly onMissingSource?: "fail" | "empty" | undefined;
  /** Delete an object that has neither our record nor our owner. Default `false`. */
  readonly force?: boolean | undefined;
  /**
   * What these tools applied becomes ours, so whatever of it is not declared goes. `"kubectl"` covers `apply`, client-side
   * or server-side, and `create`. Never taken: hand edits, `kubectl scale`, a Secret's keys, and the keep markers of Helm,
   * Argo CD and Flux. The update also moves the tools' managedFields into our entry, so later plans need no option.
   * Without managedFields, only kubectl's last-applied annotation can tell what was applied.
   */
  readonly takeOver?: readonly ("kubectl" | "helm")[] | undefined;
  /**
   * `false`: an existing object without our record, managedFields entry or owner is `NotOwned`. Default `true`, which
   * warns if the object gains an owner, or if managedFields shows that someone else made it.
   */
  readonly adopt?: boolean | undefined;
};

export const DEFAULT_FIELD_MANAGER = "deploywright";

const CHOICES: readonly (readonly [keyof PlanOptions, readonly unknown[]])[] = [
  ["mode", ["shared", "exclusive"]],
  ["enforceReplicas", [true, false]],
  ["enabled", [true, false]],
  ["onMissing", ["create", "fail"]],
  ["onImmutable", ["fail", "recreate"]],
  ["selectorRule", ["immutable", "subset"]],
  ["onMissingSource", ["fail", "empty"]],
  ["force", [true, false]],
  ["adopt", [true, false]],
];
const TOOLS: readonly unknown[] = ["kubectl", "helm"] satisfies Tool[];

export function badOption(option: string, problem: string): never {
  throw new OptionChecker("The option", "Invalid").error(option, problem);
}

/** Whether a text can follow the prefix of an annotation's key. */
export function isAnnotationName(name: unknown): name is string {
  return typeof name === "string" && !name.includes("/") && labelKeyProblem(name) === undefined;
}

export const ANNOTATION_NAME_RULE =
  "must be at most 63 letters, digits, '-', '_' or '.', starting and ending with a letter or digit, as it names an annotation";

/** Refuses options that a program without types could get wrong: `enabled: "false"` must not pass for true. */
export function checkOptions(options: PlanOptions): void {
  if (!isObject(options)) throw new DeploywrightError("Invalid", "The options must be an object");
  for (const [option, allowed] of CHOICES) {
    const value = options[option];
    if (value !== undefined && !allowed.includes(value))
      badOption(option, `must be ${allowed.map((value) => JSON.stringify(value)).join(" or ")}`);
  }
  const { fieldManager, namespace, ignore, sources, rolloutTriggers, takeOver } = options;
  if (fieldManager !== undefined && !isAnnotationName(fieldManager)) badOption("fieldManager", ANNOTATION_NAME_RULE);
  if (namespace !== undefined && typeof namespace !== "string") badOption("namespace", "must be a string");
  if (ignore !== undefined && !Array.isArray(ignore)) badOption("ignore", "must be a list of paths");
  if (takeOver !== undefined && !(Array.isArray(takeOver) && takeOver.every((tool) => TOOLS.includes(tool))))
    badOption("takeOver", 'must be a list of "kubectl" and "helm"');
  if (sources !== undefined && !Array.isArray(sources)) badOption("sources", "must be a list of objects");
  if (rolloutTriggers !== undefined && rolloutTriggers !== "auto" && !Array.isArray(rolloutTriggers))
    badOption("rolloutTriggers", 'must be "auto" or a list');
}
