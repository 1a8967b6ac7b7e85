import {
  decodeAsServer,
  describeInput,
  equal,
  getIn,
  isEmpty,
  type KubeObject,
  quote,
  servedKindOf,
} from "@deploywright/model";
import { assertTarget, DIRECT_FIELD_MANAGER, type Logger } from "@deploywright/operations";
import { undoGatedDefaults } from "../kinds/feature-gates.js";
import { serverRulesOf } from "../kinds/server-rules.js";
import { refusal } from "../store.js";
import { addNulls } from "./nulls.js";

const MANAGER = /^\P{C}{1,128}$/u;

/** A create or update, decoded. */
export type WriteRequest = {
  /** With its types checked and its defaults. An attempt at the write edits a copy. */
  readonly object: KubeObject;
  readonly manager: string;
  /** Whether the caller gave the object labels of its own. */
  readonly statesLabels: boolean;
};

export function readRequest(input: unknown, fieldManager: string | undefined, logger: Logger): WriteRequest {
  const object = decodeAsServer(input, (field) =>
    logger.warn({ object: describeInput(input) }, `unknown field ${quote(field)}`),
  );
  assertTarget(object);
  serverRulesOf(object).decode?.(object);
  addNulls(object);
  undoGatedDefaults(object, input, servedKindOf(object.apiVersion, object.kind));
  // On a built-in kind an empty list is not the same as none: like one empty entry, it clears the stored entries.
  if (!serverRulesOf(object).isCustom && equal(getIn(input, ["metadata", "managedFields"]), []))
    object.metadata.managedFields = [{}];
  const manager = fieldManager || DIRECT_FIELD_MANAGER;
  if (!MANAGER.test(manager))
    throw refusal("Invalid", object, "must be at most 128 printable characters", "fieldManager");
  return { object, manager, statesLabels: !isEmpty(getIn(input, ["metadata", "labels"]) ?? {}) };
}
