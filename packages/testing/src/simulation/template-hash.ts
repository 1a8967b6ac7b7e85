import { createHash } from "node:crypto";
import { isObject, type PodTemplate } from "@deploywright/model";

// The characters of Kubernetes' own hashes, which spell no words.
const ALPHABET = "456789bcdf";

/** Names a template. It looks like Kubernetes' hash, but that one is taken over a dump of Go's structs. */
export function templateHash(template: PodTemplate, collisions = 0): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
  const digest = createHash("sha256")
    .update(JSON.stringify([template, collisions], sorted))
    .digest();
  return Array.from(digest.subarray(0, 10), (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}
