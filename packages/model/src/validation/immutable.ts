import { getIn } from "../object/json.js";
import { equalBySchema } from "../schema/compare.js";
import { childSchema, type Schema } from "../schema/schema.js";
import type { Check } from "./check.js";

/** Whether two objects differ at a path such as `spec.pool.name`. Equal amounts are equal, whatever their notation. */
export function differsAt(path: string, next: object, current: object, schema: Schema): boolean {
  const steps = path.split(".");
  return !equalBySchema(getIn(next, steps), getIn(current, steps), steps.reduce(childSchema, schema));
}

/** A rule that refuses a change at any of these paths. A pair also names the field at which the server reports it. */
export function immutableAt(...paths: readonly (string | readonly [path: string, serverField: string])[]) {
  return (next: object, current: object, check: Check, schema: Schema): void => {
    for (const entry of paths) {
      const [path, serverField] = typeof entry === "string" ? [entry] : entry;
      if (differsAt(path, next, current, schema)) check.at(...path.split(".")).immutable(serverField);
    }
  };
}
