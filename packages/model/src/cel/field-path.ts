import { getOwn } from "../object/json.js";
import { invalid } from "./expression.js";
import { type CelSchema, valueSchema } from "./value/schema.js";

const STEP = /\.([^.[\]]+)|\['((?:\\.|[^'\\])*)'\]/sy;

/** A rule's `fieldPath`, as the server appends it to the path of the rule's node: `.a['b.c']` is `.a[b.c]` in a map. */
export function resolveFieldPath(path: string, root: CelSchema): string {
  const steps = new RegExp(STEP);
  let schema = root;
  let resolved = "";
  while (steps.lastIndex < path.length) {
    const [, plain, quoted = ""] = steps.exec(path) ?? invalid("must be a path such as .a.b or .a['b.c']");
    const name = plain ?? quoted.replace(/\\(.)/gs, "$1");
    const values = valueSchema(schema);
    schema = values ?? getOwn(schema.properties, name) ?? invalid("does not refer to a valid field");
    resolved += values ? `[${name}]` : `.${name}`;
  }
  return resolved.replace(/^\[/, ".[");
}
