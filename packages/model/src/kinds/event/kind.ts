import { kindRules } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { utf8Length } from "../../schema/base64.js";
import { labelKeyProblem } from "../../selector/label-syntax.js";
import type { Check } from "../../validation/check.js";
import { immutableAt } from "../../validation/immutable.js";
import { pathSegmentProblem } from "../../validation/names.js";

type Reference = { namespace?: string };

/** The fields of events.k8s.io that cannot change, with the core group's names, which the server reports. */
const IMMUTABLE = [
  ["regarding", "involvedObject"],
  ["note", "message"],
  ["deprecatedSource", "source"],
  ["deprecatedCount", "count"],
  ["deprecatedFirstTimestamp", "firstTimestamp"],
  ["deprecatedLastTimestamp", "lastTimestamp"],
  "action",
  "eventTime",
  "reason",
  "related",
  "reportingController",
  "reportingInstance",
  "type",
] as const;
const LONGEST_NOTE = 1024;

export const coreEvent = kindRules<KubeObject & { involvedObject: Reference }>({
  apiVersion: "v1",
  kind: "Event",
  records: "event",
  nameProblem: pathSegmentProblem,

  validate(object, check) {
    const about = object.involvedObject.namespace;
    const { namespace } = object.metadata;
    if (object.eventTime) validateReport(object, "reportingComponent", "message", check);
    else if (namespace && (about ?? "default") !== namespace)
      check
        .at("involvedObject", "namespace")
        .fail("must be the event's own. An event about a cluster-wide object goes in default");
  },
});

export const event = kindRules<KubeObject & { series?: { count: number; lastObservedTime?: string } }>({
  apiVersion: "events.k8s.io/v1",
  kind: "Event",
  records: "event",
  nameProblem: pathSegmentProblem,

  validate(object, check, previous) {
    // One that was made through the core group need not meet these rules.
    if (previous) return;
    check.required("eventTime", object.eventTime);
    if (object.type !== "Normal" && object.type !== "Warning") check.at("type").fail("must be Normal or Warning");
    if (object.eventTime) validateReport(object, "reportingController", "note", check);
    if (!object.series) return;
    check.at("series").atLeast("count", object.series.count, 2);
    check.at("series").required("lastObservedTime", object.series.lastObservedTime);
  },

  validateUpdate: immutableAt(...IMMUTABLE),
});

/** What an event with an `eventTime` must say. The two groups name two of its fields differently. */
function validateReport(object: KubeObject, controller: string, note: string, check: Check): void {
  check.requiredText(controller, object[controller] as string | undefined, labelKeyProblem);
  for (const field of ["reportingInstance", "action", "reason"])
    check.requiredText(field, object[field] as string | undefined, (text) =>
      text.length > 128 ? "must be at most 128 characters" : undefined,
    );
  if (utf8Length((object[note] as string | undefined) ?? "") > LONGEST_NOTE)
    check.at(note).fail(`must be at most ${LONGEST_NOTE} bytes`, "message");
}
