// Content-Type and Accept.
import { DeploywrightError, parseJson, quote, toWire } from "@deploywright/model";
import type { PatchType } from "@deploywright/operations";
import { parseDocumentValues } from "@deploywright/yaml";
import { badRequest } from "./status.js";

export const JSON_TYPE = "application/json";
export const PROTOBUF_TYPE = "application/vnd.kubernetes.protobuf";
const YAML_TYPE = "application/yaml";
const APPLY_TYPE = "application/apply-patch+yaml";
const PATCH_TYPES = new Map<string, PatchType>([
  ["application/json-patch+json", "json"],
  ["application/merge-patch+json", "merge"],
  ["application/strategic-merge-patch+json", "strategic"],
  [APPLY_TYPE, "apply"],
]);
const READS_JSON = new Set([JSON_TYPE, "application/*", "*/*"]);
const USE_JSON =
  "Set the client's content type to application/json. With kubectl, add `--dry-run=client -o yaml | kubectl apply -f -`.";

/** The type of a header, less its parameters. */
export const typeIn = (header: string): string => header.split(";", 1)[0]!.trim().toLowerCase();

function unsupported(type: string, known: readonly string[]): DeploywrightError {
  const message = type.includes("protobuf")
    ? `the sandbox does not read protobuf. ${USE_JSON}`
    : `the content type must be one of ${known.join(", ")}, not ${quote(type)}`;
  return new DeploywrightError("UnsupportedMediaType", message, { code: 415 });
}

export function patchTypeOf(contentType = ""): PatchType {
  const type = PATCH_TYPES.get(typeIn(contentType));
  if (!type) throw unsupported(typeIn(contentType), [...PATCH_TYPES.keys()]);
  return type;
}

/** The value of a body. No error quotes it, as it may be a Secret. */
export function parseBody(text: string, contentType: string | undefined, isPatch = false): unknown {
  const type = typeIn(contentType || JSON_TYPE);
  if (!isPatch && type !== JSON_TYPE && type !== YAML_TYPE) throw unsupported(type, [JSON_TYPE, YAML_TYPE]);
  const value = parseJson(text);
  // It refuses what nests too deeply for the code that reads a body before the store does.
  if (value !== undefined) return toWire(value);
  if (type !== YAML_TYPE && type !== APPLY_TYPE) throw badRequest("the body of the request is not valid JSON");
  const documents = parseDocumentValues(text);
  if (documents.length !== 1) throw badRequest(`the body must be one YAML document, not ${documents.length}`);
  return documents[0];
}

/**
 * The first of `forms` that a client accepts as JSON, or undefined if it prefers the plain object.
 * A form is spelled `group/version/Kind`.
 */
export function negotiate<Form extends string>(accept: string | undefined, forms: readonly Form[]): Form | undefined {
  if (!accept?.trim()) return undefined;
  for (const range of accept.split(",")) {
    if (!READS_JSON.has(typeIn(range))) continue;
    const parameters = new Map(range.split(";").map((pair) => pair.trim().split("=", 2) as [string, string]));
    if (!parameters.has("as")) return undefined;
    const asked = ["g", "v", "as"].map((name) => parameters.get(name)).join("/");
    const form = forms.find((known) => known === asked);
    if (form) return form;
  }
  const message = `the sandbox answers only in application/json, and the request accepts only ${quote(accept)}`;
  throw new DeploywrightError("NotAcceptable", message, { code: 406 });
}
