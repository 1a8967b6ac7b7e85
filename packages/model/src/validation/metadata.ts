import { quote } from "../error/printable.js";
import type { ObjectMeta, StringMap } from "../object/object.js";
import { utf8Length } from "../schema/base64.js";
import type { LabelSelector } from "../selector/label-selector.js";
import { labelKeyProblem, labelValueProblem } from "../selector/label-syntax.js";
import type { Check } from "./check.js";
import { dnsLabelProblem, dnsSubdomainProblem } from "./names.js";

const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"];
const ANNOTATIONS_LIMIT = 256 * 1024;

export function validateMetadata(metadata: ObjectMeta, check: Check, nameProblem = dnsSubdomainProblem): void {
  if (metadata.name) check.text("name", metadata.name, nameProblem);
  else check.at("name").missing();
  check.text("namespace", metadata.namespace, dnsLabelProblem);
  validateLabels(metadata.labels, check.at("labels"));
  validateAnnotations(metadata.annotations, check.at("annotations"));
  for (const finalizer of metadata.finalizers ?? []) check.text("finalizers", finalizer, labelKeyProblem);
  check.each("ownerReferences", metadata.ownerReferences, (reference, at) => {
    for (const field of ["apiVersion", "kind", "name", "uid"] as const) {
      if (!reference[field]) at.at(field).fail("is required", `metadata.ownerReferences.${field}`);
    }
  });
  if ((metadata.ownerReferences?.filter((reference) => reference.controller).length ?? 0) > 1) {
    check.at("ownerReferences").fail("may name only one controller");
  }
}

export function validateLabels(labels: StringMap | undefined, check: Check): void {
  for (const key in labels) {
    const keyProblem = labelKeyProblem(key);
    const valueProblem = labelValueProblem(labels[key] as string);
    if (keyProblem) check.fail(`has a bad key ${quote(key)}: ${keyProblem}`);
    if (valueProblem) check.fail(`has a bad value at ${quote(key)}: ${valueProblem}`);
  }
}

export function validateAnnotations(annotations: StringMap | undefined, check: Check): void {
  let size = 0;
  for (const key in annotations) {
    const problem = labelKeyProblem(key.toLowerCase());
    if (problem) check.fail(`has a bad key ${quote(key)}: ${problem}`);
    size += key.length + utf8Length(annotations[key] as string);
  }
  if (size > ANNOTATIONS_LIMIT) check.report("FieldValueTooLong", `may hold at most ${ANNOTATIONS_LIMIT} bytes`);
}

export function validateLabelSelector(selector: LabelSelector | undefined, check: Check): void {
  validateLabels(selector?.matchLabels, check.at("matchLabels"));
  check.each("matchExpressions", selector?.matchExpressions, ({ key, operator, values }, at) => {
    if (!OPERATORS.includes(operator))
      at.at("operator").fail(`must be one of ${OPERATORS.join(", ")}, not ${quote(operator ?? "")}`);
    if ((operator === "In" || operator === "NotIn") && !values) at.at("values").missing(`is required with ${operator}`);
    if ((operator === "Exists" || operator === "DoesNotExist") && values)
      at.at("values").forbidden(`must be empty with ${operator}`);
    at.text("key", key, labelKeyProblem);
  });
}
