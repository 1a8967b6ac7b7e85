import { DeploywrightError } from "../error/error.js";
import { readAsKind } from "../kind/normalize.js";
import { clone, getIn, isEmpty, type JsonObject } from "../object/json.js";
import { describeRef, type KubeObject, type StringMap } from "../object/object.js";
import { toWire } from "../object/wire.js";
import { formatPath, isWithin, type Path } from "../path/path.js";
import { listKeysAt, nodeAt, type Writer, writersOf } from "../record/managed-fields.js";
import { isLaterRecord, RECORD_PREFIX } from "../record/record.js";
import { carryOver, carryOverCommon, REPLICAS } from "./carry-over.js";
import { Claims } from "./claims.js";
import { bodyToCreate } from "./create.js";
import { deleteTarget } from "./delete.js";
import { diff, type Difference } from "./diff.js";
import { mergeOwners } from "./identity.js";
import { withLiveAtIgnored } from "./ignore.js";
import { type Intent, join, type Parts, split } from "./intent.js";
import { merge } from "./merge.js";
import { recordFor, recordIsStale } from "./recording.js";
import { toChange } from "./redact.js";
import { checkValidUpdate, immutableChange } from "./refusal.js";
import type { Plan, Report } from "./report.js";

/** The live object, and what it tells of who wrote it. */
type Observed = Parts & {
  /** Normalised, and without records. */
  readonly object: KubeObject;
  readonly writers: readonly Writer[];
  readonly claims: Claims | undefined;
};

type Proposal = Parts &
  Pick<Report, "rollout" | "warnings"> & {
    readonly differences: readonly Difference[];
    readonly overridden: readonly Path[];
    readonly conceded: readonly Path[];
  };

export function planUpdate(intent: Intent, input: JsonObject): Plan<KubeObject> {
  const { kind, ref, templatePath } = intent;
  const live = observe(input, intent);
  let proposal = propose(intent, live);
  // The pods roll anyway, so admission gets to see what we declared instead of its own earlier work.
  if (templatePath && proposal.rollout && proposal.conceded.some((path) => isWithin(path, templatePath))) {
    proposal = propose(intent, live, templatePath);
  }

  const report = {
    changes: proposal.differences.map((difference) => toChange(difference, kind.confidential === true)),
    rollout: proposal.rollout,
    overridden: [...new Set(proposal.overridden.map(formatPath))],
    warnings: proposal.warnings,
  };
  const { claims } = live;
  const needsWrite =
    report.changes.length > 0 || (claims ? recordIsStale(intent, claims.record, live.content) : !isEmpty(live.records));
  if (!needsWrite) return { action: "none", ...report };

  const recordKey = RECORD_PREFIX + intent.manager;
  const records: StringMap = claims
    ? {
        ...live.records,
        [recordKey]: recordFor(intent, { claims, content: live.content, record: live.records[recordKey] }),
      }
    : {};
  const next = join(ref, { ...proposal, records });
  const status = toWire(input.status) ?? undefined;
  const current = { ...live.object, status };

  const refusal = immutableChange(next, current, intent);
  if (refusal && (intent.options.onImmutable !== "recreate" || kind.neverRecreate)) throw refusal;
  if (refusal)
    return {
      action: "recreate",
      ...report,
      target: deleteTarget(ref, input),
      body: bodyToRecreate(intent, live, proposal),
    };
  checkValidUpdate(next, current, intent);
  return { action: "update", ...report, body: withAssigned(next, input, status) };
}

function observe(input: JsonObject, { kind, ref, manager, shared, managed }: Intent): Observed {
  const parts = split(readAsKind(input, kind, {}));
  const { records, content } = parts;
  if (shared && isLaterRecord(records[RECORD_PREFIX + manager])) {
    const field = formatPath(["metadata", "annotations", RECORD_PREFIX + manager]);
    const message = `${describeRef(ref)}: ${field} was written by a later release of deploywright. Upgrade, or remove the annotation.`;
    throw new DeploywrightError("Unsupported", message, { field });
  }
  const writers = writersOf(getIn(input, ["metadata", "managedFields"]), manager);
  const evidence = {
    manager,
    records,
    writers,
    schema: kind.schema,
    confidential: kind.confidential === true,
    declared: managed,
    live: content,
  };
  return {
    ...parts,
    object: join(ref, { ...parts, records: {} }),
    writers,
    claims: shared ? new Claims(evidence) : undefined,
  };
}

/** What the object should become. */
function propose(intent: Intent, live: Observed, resend?: readonly string[]): Proposal {
  const { kind, ref, templatePath } = intent;
  const { schema } = kind;
  const listKeys = (path: Path): readonly string[] | undefined => listKeysAt(live.writers, path, schema);
  const sparingIgnored = (content: JsonObject): JsonObject =>
    intent.ignored.reduce(
      (value, pattern) => withLiveAtIgnored(value, live.content, pattern, schema) as JsonObject,
      content,
    );

  const declared = sparingIgnored(kind.adopt ? clone(intent.content) : intent.content);
  kind.adopt?.(join(ref, { ...intent, content: declared, records: {} }), live.object);
  const merged = merge(declared, live.content, schema, {
    claims: live.claims,
    defaultsKnown: !kind.defaultsUnknown,
    listKeys,
    resend,
  });
  const warnings = [...intent.warnings, ...merged.warnings];

  carryOverCommon(merged.object, declared, live.content, templatePath);
  const finalizers = [...new Set([...live.finalizers, ...intent.finalizers])];
  const object = join(ref, {
    content: sparingIgnored(merged.object),
    finalizers,
    owners: mergeOwners(intent.owners, live.owners, ref),
    records: {},
  });
  kind.carryOver?.(object, live.object, {
    declared: join(ref, { ...intent, content: declared, records: {} }),
    setByCluster: (path) =>
      getIn(live.content, path) !== undefined &&
      live.writers.length > 0 &&
      !live.writers.some((writer) => nodeAt(writer, path, schema)),
    warn: (message) => warnings.push(message),
  });

  const differences = diff(live.object, object, schema, listKeys);
  const rollout =
    templatePath !== undefined && differences.some(({ path }) => isWithin(path, templatePath.slice(0, path.length)));
  return { ...split(object), differences, rollout, warnings, overridden: merged.overridden, conceded: merged.conceded };
}

/** A new object starts from what is declared, but keeps its owners and the count that an autoscaler chose. */
function bodyToRecreate(intent: Intent, live: Observed, { owners }: Proposal): KubeObject {
  const content = clone(intent.content);
  carryOver(content, intent.managed, live.content, REPLICAS);
  return bodyToCreate({ ...intent, content, owners });
}

/** The resourceVersion guards the write. managedFields stays out: the server keeps its own, and a cache may hold less. */
function withAssigned(next: KubeObject, live: JsonObject, status: unknown): KubeObject {
  const { uid, resourceVersion, generation, creationTimestamp } = live.metadata as JsonObject;
  Object.assign(
    next.metadata,
    toWire({ uid, resourceVersion, generation, creationTimestamp: creationTimestamp ?? undefined }),
  );
  return status === undefined ? next : { ...next, status };
}
