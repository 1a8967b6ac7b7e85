import { rulesFor } from "../catalog/by-kind.js";
import type { Kind } from "../catalog/kind.js";
import type { ServerRules } from "../catalog/server-rules.js";
import { withDefaults } from "../schema/defaults.js";
import { SERVER_TABLES } from "./server.generated.js";

const CUSTOM: ServerRules = { needsResourceVersion: true };
const NONE: ServerRules = {};
const found = new WeakMap<Kind, ServerRules>();

/** What a server does with a kind, which must be the kind as it is served. */
export function serverRulesOf(kind: Kind): ServerRules {
  // Rules are written against a checked shape, which a version that we do not know lacks.
  if (kind.isCustom) return CUSTOM;
  let rules = found.get(kind);
  if (!rules) found.set(kind, (rules = rulesFor(SERVER_TABLES, kind) ?? NONE));
  return rules;
}

/** The status of a new object: the zero value of a built-in kind's, and none for a custom kind. */
export function emptyStatusOf({ schema, hasStatus }: Kind): unknown {
  const status = schema.fields.get("status");
  return hasStatus && status?.always ? withDefaults({}, status.schema) : undefined;
}
