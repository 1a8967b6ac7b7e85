import { equal } from "../object/equal.js";
import { isObject } from "../object/json.js";
import { readQuantity } from "../quantity/quantity.js";
import { childSchema, type Schema } from "./schema.js";

/** Whether two normalised values mean the same. Equal amounts are equal, whatever their notation. */
export function equalBySchema(a: unknown, b: unknown, schema: Schema): boolean {
  if (a === b) return true;
  // A CRD has no amounts, and its values may be of any type.
  if (schema.custom) return equal(a, b);
  switch (schema.type) {
    case "any":
      return equal(a, b);
    case "quantity":
    case "resourceAmount":
      return typeof a === "string" && typeof b === "string" && readQuantity(a).nanos === readQuantity(b).nanos;
    case "list":
      return (
        Array.isArray(a) &&
        Array.isArray(b) &&
        a.length === b.length &&
        a.every((item, i) => equalBySchema(item, b[i], schema.item))
      );
    case "map":
    case "struct": {
      if (!isObject(a) || !isObject(b)) return false;
      let count = 0;
      for (const key in a) {
        const ours = a[key];
        const theirs = b[key];
        if (ours !== theirs && !(Object.hasOwn(b, key) && equalBySchema(ours, theirs, childSchema(schema, key))))
          return false;
        count++;
      }
      return count === Object.keys(b).length;
    }
    default:
      return false;
  }
}
