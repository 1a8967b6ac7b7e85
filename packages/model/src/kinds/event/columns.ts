import type { ByKind } from "../../catalog/by-kind.js";
import { ageOf, at, type Column, field, NAME, text, wide } from "../../catalog/columns.js";
import type { KubeObject } from "../../object/object.js";

const firstSeen = (event: KubeObject): string | undefined => at(event, "firstTimestamp") ?? at(event, "eventTime");

function objectOf(event: KubeObject): string {
  const kind = at(event, "involvedObject.kind")?.toLowerCase();
  return [kind, at(event, "involvedObject.name")].filter(Boolean).join("/");
}

function sourceOf(event: KubeObject): string {
  const component = at(event, "source.component") ?? at(event, "reportingComponent");
  return [component, at(event, "source.host") ?? at(event, "reportingInstance")].filter(Boolean).join(", ");
}

export const COLUMNS: ByKind<readonly Column[]> = {
  "/Event": [
    text("Last Seen", (event, now) =>
      ageOf(at(event, "series.lastObservedTime") ?? at(event, "lastTimestamp") ?? firstSeen(event), now),
    ),
    field("Type", "type"),
    field("Reason", "reason"),
    text("Object", objectOf),
    ...wide(field("Subobject", "involvedObject.fieldPath"), text("Source", sourceOf)),
    text("Message", (event) => at(event, "message")?.trim() ?? ""),
    ...wide(
      text("First Seen", (event, now) => ageOf(firstSeen(event), now)),
      text("Count", (event) => String(at(event, "series.count") ?? at(event, "count") ?? 1)),
      NAME,
    ),
  ],
};
