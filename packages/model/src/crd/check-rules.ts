// What can be told of CEL rules without parsing them, which waits until one is needed.
import type { ValidationRule } from "../cel/index.js";
import { isObject } from "../object/json.js";
import type { JsonSchema } from "./json-schema.js";
import type { SchemaSite } from "./schema-site.js";

const REASONS = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
const LINE_BREAK = /[\n\r]/;
const OLD_SELF = /(?<![\w.])oldSelf\b/;

/** A copy of a rule, or undefined if it or a part of it is of the wrong type. */
export function readRule(input: unknown): ValidationRule | undefined {
  if (!isObject(input)) return undefined;
  const { rule, message, messageExpression, reason, fieldPath, optionalOldSelf } = input;
  const isTyped =
    [rule, message, messageExpression, reason, fieldPath].every((text) => typeof (text ?? "") === "string") &&
    typeof (optionalOldSelf ?? false) === "boolean";
  return isTyped
    ? ({ rule, message, messageExpression, reason, fieldPath, optionalOldSelf } as ValidationRule)
    : undefined;
}

/** `isCorrelated`: on an update, the server can find this node's earlier value. */
export function checkRules(schema: JsonSchema, isCorrelated: boolean, site: SchemaSite): void {
  schema["x-kubernetes-validations"]?.forEach((entry, index) => {
    const { message, messageExpression, reason, optionalOldSelf } = entry;
    const rule = (entry.rule ?? "").trim();
    site.enter("x-kubernetes-validations", index);
    if (!rule) site.missing("rule", "is required");
    else if (message && !message.trim()) site.invalid("message", "may not be blank");
    else if (message && LINE_BREAK.test(message.trim())) site.invalid("message", "must be one line");
    else if (!message && !messageExpression && LINE_BREAK.test(rule))
      site.missing("message", "is required for a rule of several lines");
    if (messageExpression && !messageExpression.trim()) site.missing("messageExpression", "may not be blank");
    site.oneOf("reason", reason ?? undefined, REASONS);
    if (optionalOldSelf != null && !rule.includes("oldSelf"))
      site.invalid("optionalOldSelf", "is only for a rule that uses oldSelf");
    if (!isCorrelated && surelyUsesOldSelf(rule))
      site.invalid("rule", "may not use oldSelf within a list that is not of type map");
    site.leave();
  });
}

/** Past a quote or a comment, the name may be mere text. */
function surelyUsesOldSelf(rule: string): boolean {
  const at = rule.search(OLD_SELF);
  return at >= 0 && !/["']|\/\//.test(rule.slice(0, at));
}
