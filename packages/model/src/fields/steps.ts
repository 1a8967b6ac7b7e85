// How fieldsV1 spells the steps of a path: `f:name`, `k:{"name":"app"}`, `v:"x"` and `i:0`.
import { isObject, type JsonObject } from "../object/json.js";

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

export const isStep = (text: string): boolean => /^[fkvi]:/.test(text);

/** A step as a server spells it. Go's encoder escapes more in JSON than JavaScript's does. */
export function canonicalStep(step: string): string {
  if (step.startsWith("f:")) return step;
  return step.replace(ESCAPED_BY_GO, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export const fieldStep = (name: string): string => `f:${name}`;

/** The name in a step to a field. Undefined for a step to an item. */
export const fieldNameOf = (step: string): string | undefined => (step.startsWith("f:") ? step.slice(2) : undefined);

export const valueStep = (value: unknown): string => canonicalStep(`v:${JSON.stringify(value)}`);

/** The step to an item of a keyed list. `keys` are in alphabetical order. */
export function keyStep(keys: readonly string[], values: readonly unknown[]): string {
  return canonicalStep(plainKeyStep(keys, values));
}

/** {@link keyStep} without Go's escapes. */
export function plainKeyStep(keys: readonly string[], values: readonly unknown[]): string {
  let text = "";
  for (let index = 0; index < keys.length; index++) {
    if (values[index] === undefined) continue;
    text += `${text && ","}${JSON.stringify(keys[index])}:${JSON.stringify(values[index])}`;
  }
  return `k:{${text}}`;
}

/** The key fields in a step to an item of a keyed list. Undefined for any other step, and for one that is not JSON. */
export function keyOfStep(step: string): JsonObject | undefined {
  if (!step.startsWith("k:")) return undefined;
  try {
    const key: unknown = JSON.parse(step.slice(2));
    return isObject(key) ? key : undefined;
  } catch {
    return undefined;
  }
}

/** A step as the server's messages show it: `.name`, `[name="app"]` or `[="x"]`. */
export function formatStep(step: string): string {
  const key = keyOfStep(step);
  if (key) {
    const terms = Object.entries(key).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    return `[${terms.join(",")}]`;
  }
  const rest = step.slice(2);
  if (step.startsWith("f:")) return `.${rest}`;
  return step.startsWith("v:") ? `[=${rest}]` : `[${rest}]`;
}
