import {
  attempt,
  DeploywrightError,
  isObject,
  type JsonObject,
  type KubeObject,
  type Result,
  toWire,
} from "@deploywright/model";
import { parseDocuments } from "../syntax/documents.js";
import { describePosition, Fault, lineAt, lineStarts, pastingAccident } from "../syntax/fault.js";
import { decodeText } from "./encoding.js";
import { offsetOfField } from "./locate.js";
import { ValueReader } from "./values.js";

/**
 * The objects in YAML or JSON text, read as kubectl reads them: 0644 is octal, `yes` is true, empty documents are
 * skipped and Lists are unpacked. Bytes may be UTF-8 or UTF-16. An error names the document and line, and never
 * quotes the text. Beyond `apiVersion` and `kind`, the objects are not validated.
 *
 * Each alias gets a copy of its own, and an anchor ends with its document. Of repeated or merged keys the later wins,
 * and in a list of merges the first. The keys `80` and `on` are `"80"` and `"true"`. An item of a typed list that has
 * neither `apiVersion` nor `kind` gets the list's.
 *
 * Unlike kubectl, it reads a named object that has `items` as an object, unless its kind ends in `List`. It takes
 * U+0085, U+2028 and U+2029 for text, and reads some YAML 1.2 that kubectl refuses, such as `"\/"`.
 */
export function parseManifests(input: string | Uint8Array): Result<KubeObject[]> {
  return attempt(() => {
    const objects: KubeObject[] = [];
    readObjects(decodeText(input), new ValueReader(false), (object) => objects.push(object));
    return objects;
  });
}

/** An object of a manifest, and where it is written. */
export type LocatedManifest = {
  readonly object: KubeObject;
  /**
   * The line, from 1, of a field as a violation names it: `spec.ports[0].port` or `metadata.labels[a.b/c]`. For a field
   * that is absent it is that of the nearest field around it, and without a field that of the object.
   */
  readonly lineOf: (field?: string) => number;
};

/** Like {@link parseManifests}, but it can also say on which line each field stands. */
export function locateManifests(input: string | Uint8Array): Result<LocatedManifest[]> {
  return attempt(() => {
    const text = decodeText(input);
    const starts = lineStarts(text);
    const reader = new ValueReader(true);
    const located: LocatedManifest[] = [];
    readObjects(text, reader, (object, asRead) => {
      located.push({ object, lineOf: (field = "") => lineAt(starts, offsetOfField(asRead, field, reader.layouts)) });
    });
    return located;
  });
}

/** The value of each document that is not empty, read as {@link parseManifests} reads it. Throws its errors. */
export function parseDocumentValues(input: string | Uint8Array): unknown[] {
  const values: unknown[] = [];
  readDocuments(decodeText(input), new ValueReader(false), (value) => values.push(value));
  return values;
}

function readDocuments(text: string, reader: ValueReader, take: (value: unknown, offset: number) => void): void {
  let document = 1;
  try {
    for (const root of parseDocuments(text)) {
      const value = reader.readDocument(root);
      if (value !== null) take(value, root.offset);
      document++;
    }
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const cause = (error.reason === "BadRequest" && pastingAccident(text, error.offset)) || error.message;
    const message = `document ${document}, ${describePosition(text, error.offset)}: ${cause}`;
    throw new DeploywrightError(error.reason, message, { field: error.field });
  }
}

/** Gets an object, and the value that it was copied from, whose layout the reader knows. */
type TakeObject = (object: KubeObject, asRead: JsonObject) => void;

function readObjects(text: string, reader: ValueReader, take: TakeObject): void {
  readDocuments(text, reader, (value, offset) => collect(value, offset, "", reader, take));
}

/** Takes an object, or the items of a List. `path` leads to it from its document's root. */
function collect(value: unknown, near: number, path: string, reader: ValueReader, take: TakeObject): void {
  const offset = reader.layouts.get(value)?.offset ?? near;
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
    take(withinLimits(value, offset), value);
    return;
  }
  const items = value.items ?? [];
  if (!Array.isArray(items)) throw missing("items", "must be a list");
  items.forEach((item: unknown, index) => {
    // The server leaves these out of the items of a DeploymentList.
    if (isObject(item) && !item.kind && !item.apiVersion)
      Object.assign(item, { apiVersion, kind: kind.replace(/List$/, "") });
    collect(item, offset, `${path}items[${index}].`, reader, take);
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
