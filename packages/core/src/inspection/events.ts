import { formatTime, getIn, isDate, type ObjectMeta } from "@deploywright/model";

/** Something that holds a Deployment back. */
export type DeploymentWarning = {
  reason: string;
  message: string;
  /** The kind of the object that it is about: a Pod, or the ReplicaSet or Deployment that cannot create one. */
  kind: string;
  /** The name of that object. */
  name: string;
  /** How often the event was seen. */
  count: number;
  firstSeen?: string;
  lastSeen?: string;
  /** The component that reported it. */
  source?: string;
};

/** An object whose events matter. */
export type EventSubject = { kind: string; metadata: ObjectMeta };

const FAILURE_WORDS = /failed|err|exceeded|invalid|unhealthy|mismatch|insufficient|conflict|outof|nil|backoff/i;

/** The first of some fields that holds text or a time. v1 and events.k8s.io/v1 name the same facts differently. */
export function firstText(object: unknown, ...paths: string[]): string | undefined {
  for (const path of paths) {
    const value = getIn(object, path.split("."));
    if (isDate(value) && !Number.isNaN(value.getTime())) return formatTime(value);
    if (typeof value === "string" && value !== "") return value;
  }
  return undefined;
}

function isWarning(event: unknown): boolean {
  const type = firstText(event, "type");
  return type === undefined ? FAILURE_WORDS.test(firstText(event, "reason") ?? "") : type === "Warning";
}

/** The warning events about some objects. A uid decides, so that a namesake's old events are left out. */
export function warningsAbout(subjects: readonly EventSubject[], events: readonly unknown[]): DeploymentWarning[] {
  const byUid = new Map(subjects.map((subject) => [subject.metadata.uid, subject]));
  const byName = new Map(subjects.map((subject) => [`${subject.kind}/${subject.metadata.name}`, subject]));
  const subjectOf = (event: unknown): EventSubject | undefined => {
    const about = getIn(event, ["involvedObject"]) ?? getIn(event, ["regarding"]);
    const uid = firstText(about, "uid");
    if (uid !== undefined && byUid.has(uid)) return byUid.get(uid);
    const namesake = byName.get(`${firstText(about, "kind") ?? "Pod"}/${firstText(about, "name")}`);
    if (namesake === undefined || (uid !== undefined && namesake.metadata.uid !== undefined)) return undefined;
    const namespace = firstText(about, "namespace") ?? firstText(event, "metadata.namespace");
    return namespace === undefined || namespace === namesake.metadata.namespace ? namesake : undefined;
  };
  return events.flatMap((event) => {
    const subject = subjectOf(event);
    return subject !== undefined && isWarning(event) ? [toWarning(event, subject)] : [];
  });
}

function toWarning(event: unknown, subject: EventSubject): DeploymentWarning {
  const firstSeen = firstText(
    event,
    "firstTimestamp",
    "deprecatedFirstTimestamp",
    "eventTime",
    "metadata.creationTimestamp",
  );
  const lastSeen = firstText(event, "series.lastObservedTime", "lastTimestamp", "deprecatedLastTimestamp") ?? firstSeen;
  const source = firstText(event, "source.component", "reportingComponent", "reportingController");
  const counts = [["series", "count"], ["count"], ["deprecatedCount"]].map((path) => getIn(event, path));
  return {
    reason: firstText(event, "reason") ?? "Unknown",
    message: firstText(event, "message", "note") ?? "",
    kind: subject.kind,
    name: subject.metadata.name,
    count: counts.find((count): count is number => typeof count === "number" && count > 0) ?? 1,
    ...(firstSeen && { firstSeen }),
    ...(lastSeen && { lastSeen }),
    ...(source && { source }),
  };
}

/** The newest warning of each reason, newest first. One without a time is older than any that has one. */
export function newestPerReason(warnings: readonly DeploymentWarning[]): DeploymentWarning[] {
  const seenAt = ({ lastSeen }: DeploymentWarning): number => Date.parse(lastSeen ?? "") || 0;
  const newest = new Map<string, DeploymentWarning>();
  // Ties go by content, so that the order of a cache does not change the answer.
  const ordered = [...warnings].sort(
    (a, b) =>
      seenAt(b) - seenAt(a) || b.count - a.count || compareText(a.name, b.name) || compareText(a.message, b.message),
  );
  for (const warning of ordered) if (!newest.has(warning.reason)) newest.set(warning.reason, warning);
  return [...newest.values()];
}

/** Orders text by code unit, as the API server orders names, whatever the locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
