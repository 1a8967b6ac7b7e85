import { kindRules } from "../../catalog/kind.js";
import { isObject, setOwn } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";

const MODEL_SPELLING = /^(?:_(default|enum)|x_kubernetes_\w+)$/;
const HOLDS_SCHEMAS_BY_NAME = ["properties", "patternProperties", "definitions"];
const HOLDS_SCHEMAS = ["items", "additionalProperties", "not", "allOf", "anyOf", "oneOf"];

export const customResourceDefinition = kindRules<KubeObject>({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  hasGeneration: true,
  defaultsUnknown: true,
  // Deleting it deletes every object of its kind.
  neverRecreate: true,

  afterRead({ spec }) {
    if (!isObject(spec) || !Array.isArray(spec.versions)) return;
    for (const version of spec.versions)
      if (isObject(version) && isObject(version.schema)) respell(version.schema.openAPIV3Schema);
  },
});

/** A literal written to client-node's types has its spellings, and no class to translate them by. */
function respell(schema: unknown): void {
  if (Array.isArray(schema)) schema.forEach(respell);
  if (!isObject(schema)) return;
  for (const [key, value] of Object.entries(schema)) {
    const match = MODEL_SPELLING.exec(key);
    if (match) {
      delete schema[key];
      setOwn(schema, match[1] ?? key.replaceAll("_", "-"), value);
    } else if (HOLDS_SCHEMAS.includes(key)) respell(value);
    else if (HOLDS_SCHEMAS_BY_NAME.includes(key) && isObject(value)) respell(Object.values(value));
  }
}
