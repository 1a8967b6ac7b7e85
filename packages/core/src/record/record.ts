// The annotation `applied.deploywright/<manager>` holds `<version>:<checksum>:<shape>:<tree as JSON>`.
import { hashText, isObject, type Schema } from "@deploywright/model";

import { type Branch, type Digester, shapeOf, shrink } from "./tree.js";

export const RECORD_PREFIX = "applied.deploywright/";
/** Starts the annotation that holds a manager's accepted differences. Its format is in accepted.ts. */
export const ACCEPTED_PREFIX = "stored.deploywright/";

const VERSION = 1;
const LARGEST = 16 * 1024;
const HEADER = /^(\d{1,9}):(\w{1,7}):(\w{1,7}):/;
const HEADER_ROOM = 20;

export const isRecordKey = (annotation: string): boolean => annotation.startsWith(RECORD_PREFIX);

/** Whether the planner itself keeps this annotation, so that it is no part of what anyone declares. */
export const isPlannerKey = (annotation: string): boolean =>
  isRecordKey(annotation) || annotation.startsWith(ACCEPTED_PREFIX);

const base36 = (bits: number): string => (bits >>> 0).toString(36);
const seal = (rest: string): string => `${VERSION}:${base36(hashText(rest))}:${rest}`;

/** The annotation's text. If it would be `differentFrom`, it gets a trailing space. */
export function writeRecord(
  tree: Branch,
  value: unknown,
  schema: Schema,
  digest: Digester,
  differentFrom?: string,
): string {
  let json = JSON.stringify(tree);
  // A character takes at most three bytes.
  if (json.length * 3 > LARGEST - HEADER_ROOM)
    json = JSON.stringify(shrink(tree, value, schema, LARGEST - HEADER_ROOM, digest));
  const rest = `${base36(shapeOf(tree))}:${json}`;
  const text = seal(rest);
  return text === differentFrom ? seal(`${rest} `) : text;
}

/** The shape of an intact record of our version, and where its tree starts. */
export function readHeader(text: unknown): { shape: number; treeAt: number } | undefined {
  const [header, version = "", checksum = "", shape = ""] = (typeof text === "string" && HEADER.exec(text)) || [];
  if (header === undefined || Number(version) !== VERSION) return undefined;
  const isIntact =
    Number.parseInt(checksum, 36) === hashText(text as string, 0, version.length + checksum.length + 2) >>> 0;
  return isIntact ? { shape: Number.parseInt(shape, 36) | 0, treeAt: header.length } : undefined;
}

/** Whether a later release wrote the record, in a format that we must not guess at. */
export function isLaterRecord(text: string | undefined): boolean {
  return Number(/^(\d{1,9}):/.exec(text ?? "")?.[1]) > VERSION;
}

/** A record's tree. A damaged record counts as none. */
export function readRecord(text: string | undefined): Branch | undefined {
  const header = readHeader(text);
  if (!header || text === undefined || text.length > LARGEST) return undefined;
  try {
    const tree: unknown = JSON.parse(text.slice(header.treeAt));
    return isObject(tree) ? (tree as Branch) : undefined;
  } catch {
    return undefined;
  }
}
