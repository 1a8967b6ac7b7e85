import {
  decodeAsKind,
  DeploywrightError,
  describeInput,
  equal,
  getIn,
  isEmpty,
  type Kind,
  type KubeObject,
  quote,
  serverRulesOf,
} from "@deploywright/model";
import type { WriteRequest } from "../context/request.js";
import type { Store } from "../context/store.js";
import { addNulls } from "./nulls.js";

/** What a caller sent, or what its patch made: with its types checked, its defaults, and no unknown field. */
export type Decoded = {
  readonly object: KubeObject;
  /** Whether the caller gave the object labels of its own. */
  readonly statesLabels: boolean;
};

export function decode(store: Store, input: unknown, kind: Kind, { fieldValidation = "Warn" }: WriteRequest): Decoded {
  const unknown: string[] = [];
  const object = decodeAsKind(input, kind, (field) => unknown.push(`unknown field ${quote(field)}`));
  if (fieldValidation === "Strict" && unknown.length > 0) {
    throw new DeploywrightError("BadRequest", `${describeInput(input)}: strict decoding error: ${unknown.join(", ")}`);
  }
  if (fieldValidation === "Warn") for (const warning of unknown) store.warn(warning);
  serverRulesOf(kind).decode?.(object, input);
  addNulls(object, kind);
  // On a built-in kind an empty list is not the same as none: like one empty entry, it clears the stored entries.
  if (!kind.isCustom && equal(getIn(input, ["metadata", "managedFields"]), [])) object.metadata.managedFields = [{}];
  return { object, statesLabels: !isEmpty(getIn(input, ["metadata", "labels"]) ?? {}) };
}
