import { formatTime, type KubeObject, type Ref } from "@deploywright/model";
import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import type { AdmittedEvent } from "./aggregate.js";

/** Occurrences that share one Event object. */
export type EventSeries = AdmittedEvent & {
  about: Ref & { uid?: string | undefined };
  component: string;
  type: string;
  reason: string;
};

/** The series' Event. Its name comes from its content, so a restarted process goes on counting in the same one. */
export function eventRef({ about, component, type, reason, message, combined }: EventSeries): Ref {
  const identity = [about.kind, about.name, about.uid, component, type, reason, combined ? null : message];
  const suffix = bytesToHex(sha256(JSON.stringify(identity))).slice(0, 16);
  // Some kinds take names that an Event does not.
  const words = about.name
    .slice(0, 200)
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["event"];
  return {
    apiVersion: "v1",
    kind: "Event",
    namespace: about.namespace ?? "default",
    name: `${words.join("-")}.${suffix}`,
  };
}

/** The Event to write for a series, given the one that is stored. */
export function nextEventObject(series: EventSeries, live: KubeObject | undefined, now: number): KubeObject {
  const { about, component, type, reason, message, count } = series;
  const lastTimestamp = formatTime(now);
  if (live !== undefined) {
    return { ...live, message, lastTimestamp, count: (typeof live.count === "number" ? live.count : 1) + count };
  }
  const { apiVersion, kind, ...metadata } = eventRef(series);
  const { uid, ...ref } = about;
  return {
    apiVersion,
    kind,
    metadata,
    involvedObject: uid === undefined ? ref : about,
    type,
    reason,
    message,
    count,
    firstTimestamp: lastTimestamp,
    lastTimestamp,
    source: { component },
    reportingComponent: component,
  };
}
