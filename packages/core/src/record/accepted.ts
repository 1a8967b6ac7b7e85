// The annotation `stored.deploywright/<manager>` holds `1:<digest>,<digest>,...`. Each digest is of one difference
// that was still there in the server's answer to our write: its path, what is stored, and what we asked for. Such a
// difference counts as agreement until either side changes. Past MOST_LISTED, one digest after a `*` stands for all.
import { ANY } from "@deploywright/model";
import { digestOf } from "./digest.js";
import { COLLAPSED } from "./tree.js";

const VERSION = "1:";
const MOST_LISTED = 500;

/** The annotation's text, or undefined if there is nothing to accept. */
export function writeAccepted(digests: readonly string[]): string | undefined {
  if (digests.length === 0) return undefined;
  const sorted = [...new Set(digests)].sort();
  return VERSION + (sorted.length > MOST_LISTED ? COLLAPSED + digestOf(sorted, ANY) : sorted.join(","));
}

/** Those of the digests that the annotation lists. A text in another format lists none. */
export function findAccepted(text: string, digests: readonly string[]): Set<string> {
  if (text === writeAccepted(digests)) return new Set(digests);
  const listed = new Set(text.startsWith(VERSION) ? text.slice(VERSION.length).split(",") : []);
  return new Set(digests.filter((digest) => listed.has(digest)));
}
