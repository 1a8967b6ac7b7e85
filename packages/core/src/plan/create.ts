import { findViolations, type KubeObject, violationError, withDefaults } from "@deploywright/model";

import { RECORD_PREFIX } from "../record/record.js";
import type { Hints } from "./decision.js";
import { diff } from "./diff.js";
import { type Intent, join } from "./intent.js";
import { recordFor } from "./recording.js";
import { toChange } from "./redact.js";
import type { Plan } from "./report.js";

/** What to POST. The defaults are left to the server, whose version may know better. */
export function bodyToCreate(intent: Intent, { verdict }: Hints): KubeObject {
  const { kind, ref } = intent;
  const body = join(ref, intent.content, intent);
  if (intent.shared)
    body.metadata.annotations = {
      ...body.metadata.annotations,
      [RECORD_PREFIX + intent.manager]: recordFor(intent),
    };
  if (verdict) return body;
  const stored = withDefaults(body, kind.schema) as KubeObject;
  const violations = findViolations(stored, kind);
  if (violations.length > 0) throw violationError("Invalid", stored, kind, violations);
  return body;
}

export function planCreate(intent: Intent, hints: Hints): Plan<KubeObject> {
  const { kind, ref } = intent;
  const body = bodyToCreate(intent, hints);
  const nothing = join(ref, {}, { finalizers: [], owners: [] });
  const differences = diff(nothing, join(ref, intent.content, intent), kind.schema, () => undefined);
  const changes = differences.map((difference) => toChange(difference, kind.confidential === true));
  return { action: "create", changes, rollout: false, overridden: [], warnings: [...intent.warnings], body };
}
