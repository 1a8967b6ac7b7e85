import {
  attempt,
  DeploywrightError,
  isObject,
  type JsonObject,
  type KubeObject,
  type Result,
  toWire,
} from "@deploywright/model";
import { decodeText } from "./encoding.js";
import { describePosition, Fault, pastingAccident } from "./fault.js";
import { parseDocuments } from "./syntax.js";
import { ValueReader } from "./values.js";

/**
 * The objects in YAML or JSON text, read as kubectl reads them: 0644 is octal, `yes` is true, empty documents are
 * skipped and Lists are unpacked. Bytes may be UTF-8 or UTF-16. An error names the document and line, and never
 * quotes the text. Beyond `apiVersion` and `kind`, the objects are not validated.
 */
export function parseManifests(input: string | Uint8Array): Result<KubeObject[]> {
  return attempt(() => {
    const objects: KubeObject[] = [];
    readDocuments(input, (value, offset, reader) => collect(value, offset, "", reader, objects));
    return objects;
  });
}

/** The value of each document that is not empty, read as {@link parseManifests} reads it. Throws its errors. */
export function parseDocumentValues(input: string | Uint8Array): unknown[] {
  const values: unknown[] = [];
  readDocuments(input, (value) => values.push(value));
  return values;
}

function readDocuments(
  input: string | Uint8Array,
  take: (value: unknown, offset: number, reader: ValueReader) => void,
): void {
  const text = decodeText(input);
  const reader = new ValueReader();
  let document = 1;
  try {
    for (const parsed of parseDocuments(text)) {
      const { value, offset } = reader.readDocument(parsed);
      if (value !== null) take(value, offset, reader);
      document++;
    }
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const cause = (error.reason === "BadRequest" && pastingAccident(text, error.offset)) || error.message;
    const message = `document ${document}, ${describePosition(text, error.offset)}: ${cause}`;
    throw new DeploywrightError(error.reason, message, { field: error.field });
  }
}

/** Adds an object, or the items of a List. `path` leads to it from its document's root. */
function collect(value: unknown, near: number, path: string, reader: ValueReader, objects: KubeObject[]): void {
  const offset = reader.offsets.get(value) ?? near;
  const missing = (field: string, what: string) =>
    new Fault(offset, `${path}${field} ${what}.`, "BadRequest", path + field);
  if (!isObject(value)) {
    const found = Array.isArray(value) ? 'a list. Put "---" between objects, or use a List kind' : "a single value";
    throw new Fault(offset, `${path.slice(0, -1) || "the document"} must be a Kubernetes object, but is ${found}.`);
  }
  for (const field of ["apiVersion", "kind"]) {
    if (value[field] == null || value[field] === "") throw missing(field, "is missing");
    if (typeof value[field] !== "string") throw missing(field, "must be a string");
  }
  const { apiVersion, kind } = value as KubeObject;
  if (!isList(kind, value)) {
    if (!isObject((value.metadata ??= {}))) throw missing("metadata", "must be a map");
    objects.push(withinLimits(value, offset));
    return;
  }
  const items = value.items ?? [];
  if (!Array.isArray(items)) throw missing("items", "must be a list");
  items.forEach((item: unknown, index) => {
    // The server leaves these out of the items of a DeploymentList.
    if (isObject(item) && !item.kind && !item.apiVersion)
      Object.assign(item, { apiVersion, kind: kind.replace(/List$/, "") });
    collect(item, offset, `${path}items[${index}].`, reader, objects);
  });
}

/** kubectl takes whatever has `items` for a list. A custom kind may have them too, or end in "List", but has a name. */
function isList(kind: string, value: JsonObject): boolean {
  if (!Object.hasOwn(value, "items")) return kind === "List";
  const { name, generateName } = isObject(value.metadata) ? value.metadata : {};
  return kind.endsWith("List") || !(name || generateName);
}

function withinLimits(object: JsonObject, offset: number): KubeObject {
  try {
    return toWire(object) as KubeObject;
  } catch (error) {
    throw error instanceof DeploywrightError ? new Fault(offset, error.message, error.reason) : error;
  }
}
