import { kindRules, STAGES } from "../../catalog/kind.js";
import { equal } from "../../object/equal.js";
import { getOwn } from "../../object/json.js";
import type { KubeObject, StringMap } from "../../object/object.js";
import { decodedLength, utf8Length } from "../../schema/base64.js";
import type { Check } from "../../validation/check.js";
import { dataKeyProblem } from "../../validation/names.js";

export type DataHolder = KubeObject & { data?: StringMap; binaryData?: StringMap; immutable?: boolean };

const DATA_LIMIT = 1024 * 1024;

export const configMap = kindRules<DataHolder>({
  apiVersion: "v1",
  kind: "ConfigMap",
  stage: STAGES.configuration,

  validate({ data, binaryData }, check) {
    for (const key in binaryData)
      if (getOwn(data, key) !== undefined) check.at("data", key).fail("is also a key of binaryData");
    const size =
      validateKeys(data, utf8Length, check.at("data")) +
      validateKeys(binaryData, decodedLength, check.at("binaryData"));
    validateSize(size, check);
  },

  validateUpdate: keepImmutableData,
});

/** Checks a map's keys, and returns the size of its values. */
export function validateKeys(data: StringMap | undefined, sizeOf: (value: string) => number, check: Check): number {
  let size = 0;
  for (const key in data) {
    check.text(key, key, dataKeyProblem);
    size += sizeOf(data[key] as string);
  }
  return size;
}

export function validateSize(size: number, check: Check): void {
  if (size > DATA_LIMIT) check.at("data").fail(`may hold at most ${DATA_LIMIT} bytes`);
}

export function keepImmutableData(next: DataHolder, current: DataHolder, check: Check): void {
  if (!current.immutable) return;
  for (const field of ["immutable", "data", "binaryData"]) {
    if (!equal(next[field], current[field]))
      check.at(field).immutable(undefined, "cannot change once immutable is true");
  }
}
