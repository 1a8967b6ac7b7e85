import {
  clone,
  DeploywrightError,
  describeRef,
  formatPath,
  getIn,
  isEmpty,
  isWithin,
  type JsonObject,
  type KubeObject,
  listKeysAt,
  nodeAt,
  type Path,
  readAsKind,
  toWire,
  withDefaults,
  type Writer,
  writersOf,
} from "@deploywright/model";
import { isLaterRecord, RECORD_PREFIX } from "../record/record.js";
import type { Branch } from "../record/tree.js";
import { carryOver, carryOverCommon, REPLICAS } from "./carry-over.js";
import { Claims } from "./claims.js";
import { bodyToCreate } from "./create.js";
import { deleteTarget } from "./delete.js";
import { diff, type Difference } from "./diff.js";
import { mergeOwners } from "./identity.js";
import { withLiveAtIgnored } from "./ignore.js";
import { type Intent, join, type Parts, split } from "./intent.js";
import { merge, type Merged } from "./merge.js";
import { declaredTree, recordFor, recordIsStale } from "./recording.js";
import { toChange } from "./redact.js";
import { checkValidUpdate, immutableChange } from "./refusal.js";
import type { Plan, Report } from "./report.js";

/** The live object, and what it tells of who wrote it. */
type Observed = {
  readonly parts: Parts;
  /** Normalised, and without records. */
  readonly object: KubeObject;
  readonly writers: readonly Writer[];
  /** In shared mode: whose each path is, and the tree of a record written now. */
  readonly sharing: { readonly claims: Claims; readonly tree: Branch } | undefined;
};

type Proposal = Pick<Merged, "overridden" | "conceded"> &
  Pick<Report, "rollout" | "warnings"> & { readonly object: KubeObject; readonly differences: readonly Difference[] };

export function planUpdate(intent: Intent, input: JsonObject): Plan<KubeObject> {
  const { kind, templatePath } = intent;
  const live = observe(input, intent);
  const status = input.status == null ? undefined : toWire(input.status);
  const current = Object.assign({ status }, live.object);
  let proposal = propose(intent, live);
  // The pods roll anyway, so admission gets to see what we declared instead of its own earlier work.
  if (templatePath && proposal.rollout && proposal.conceded.some((path) => isWithin(path, templatePath))) {
    const resent = propose(intent, live, templatePath);
    if (!immutableChange(resent.object, current, intent)) proposal = resent;
  }

  const { object: next, rollout, warnings } = proposal;
  const changes = proposal.differences.map((difference) => toChange(difference, kind.confidential === true));
  const overridden = [...new Set(proposal.overridden.map(formatPath))];
  const {
    sharing,
    parts: { records, content },
  } = live;
  const needsWrite =
    changes.length > 0 || (sharing ? recordIsStale(intent, sharing.tree, sharing.claims, content) : !isEmpty(records));
  if (!needsWrite) return { action: "none", changes, rollout, overridden, warnings };

  if (sharing) {
    const key = RECORD_PREFIX + intent.manager;
    const record = recordFor(intent, sharing.tree, { claims: sharing.claims, content, record: records[key] });
    next.metadata.annotations = { ...next.metadata.annotations, ...records, [key]: record };
  }
  if (status !== undefined) next.status = status;

  const refusal = immutableChange(next, current, intent);
  if (refusal) {
    if (intent.options.onImmutable !== "recreate" || kind.neverRecreate) throw refusal;
    return planRecreate(intent, live, next, input, { rollout, warnings });
  }
  checkValidUpdate(next, current, intent);
  copyAssigned(next.metadata, input.metadata as JsonObject);
  return { action: "update", changes, rollout, overridden, warnings, body: next };
}

function observe(input: JsonObject, intent: Intent): Observed {
  const { kind, ref, manager, shared } = intent;
  const parts = split(readAsKind(input, kind, {}));
  const { records, content } = parts;
  if (shared && isLaterRecord(records[RECORD_PREFIX + manager])) {
    const field = formatPath(["metadata", "annotations", RECORD_PREFIX + manager]);
    const message = `${describeRef(ref)}: ${field} was written by a later release of deploywright. Upgrade, or remove the annotation.`;
    throw new DeploywrightError("Unsupported", message, { field });
  }
  const writers = writersOf(getIn(input, ["metadata", "managedFields"]), manager);
  const object = join(ref, content, parts);
  if (!shared) return { parts, object, writers, sharing: undefined };
  const tree = declaredTree(intent);
  const [schema, confidential] = [kind.schema, kind.confidential === true];
  const claims = new Claims({
    manager,
    records,
    writers,
    schema,
    confidential,
    declared: intent.managed,
    tree,
    live: content,
  });
  return { parts, object, writers, sharing: { claims, tree } };
}

/** What the object should become. */
function propose(intent: Intent, live: Observed, resend?: readonly string[]): Proposal {
  const { kind, ref, templatePath } = intent;
  const { schema } = kind;
  const listKeys = (path: Path): readonly string[] | undefined => listKeysAt(live.writers, path, schema);
  const sparingIgnored = <T>(ours: T, theirs: T): T =>
    intent.ignored.reduce((value, pattern) => withLiveAtIgnored(value, theirs, pattern, schema) as T, ours);

  const declared = sparingIgnored(kind.beforeMerge ? clone(intent.content) : intent.content, live.parts.content);
  kind.beforeMerge?.(join(ref, declared, intent), live.object);
  const merged = merge(declared, live.parts.content, schema, {
    claims: live.sharing?.claims,
    defaultsKnown: !kind.defaultsUnknown,
    omitsZeros: !kind.isCustom && !kind.hasSchema,
    listKeys,
    resend,
  });
  const warnings = [...intent.warnings, ...merged.warnings];

  carryOverCommon(merged.object, declared, live.parts.content, templatePath);
  const finalizers = [...new Set([...live.parts.finalizers, ...intent.finalizers])];
  const owners = mergeOwners(intent.owners, live.parts.owners, ref);
  const object = sparingIgnored(join(ref, merged.object, { finalizers, owners }), live.object);
  kind.carryOver?.(object, live.object, {
    declared: join(ref, declared, intent),
    setByCluster: (path) =>
      getIn(live.parts.content, path) !== undefined &&
      live.writers.length > 0 &&
      !live.writers.some((writer) => nodeAt(writer, path, schema)),
  });

  const differences = diff(live.object, object, schema, listKeys);
  const rollout =
    templatePath !== undefined && differences.some(({ path }) => isWithin(path, templatePath.slice(0, path.length)));
  return { object, differences, rollout, warnings, overridden: merged.overridden, conceded: merged.conceded };
}

/** A new object starts from what is declared, but keeps its owners and the count that an autoscaler chose. */
function planRecreate(
  intent: Intent,
  live: Observed,
  merged: KubeObject,
  input: JsonObject,
  { rollout, warnings }: Pick<Report, "rollout" | "warnings">,
): Plan<KubeObject> {
  const { kind, ref, finalizers } = intent;
  const content = clone(intent.content);
  carryOver(content, intent.managed, live.parts.content, REPLICAS);
  const owners = merged.metadata.ownerReferences ?? [];
  const body = bodyToCreate({ ...intent, content, owners });
  // What others added is lost too, and a dry run must show that.
  const stored = withDefaults(join(ref, content, { finalizers, owners }), kind.schema) as KubeObject;
  const changes = diff(live.object, stored, kind.schema, () => undefined).map((difference) =>
    toChange(difference, kind.confidential === true),
  );
  return { action: "recreate", changes, rollout, overridden: [], warnings, target: deleteTarget(ref, input), body };
}

/** The resourceVersion guards the write. managedFields stays out: the server keeps its own, and a cache may hold less. */
function copyAssigned(next: JsonObject, live: JsonObject): void {
  for (const field of ["uid", "resourceVersion", "generation", "creationTimestamp"])
    if (live[field] != null) next[field] = toWire(live[field]);
}
