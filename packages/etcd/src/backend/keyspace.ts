import { isUtf8 } from "node:buffer";
import type { KeyValue } from "../gateway/messages.js";
import { badOption } from "../options.js";

/** The version of the key layout. It is part of every key, so two layouts never mix. */
const LAYOUT = "v1";

/** Puts the store's keys under `<prefix>/v1/`, in the gateway's base64. */
export class Keyspace {
  /** Bytes, as a Latin-1 string. */
  private readonly root: string;

  constructor(prefix: string) {
    if (typeof prefix !== "string") throw badOption("prefix", "must be a string");
    this.root = Buffer.from(`${prefix.replace(/\/$/, "")}/${LAYOUT}/`).toString("latin1");
  }

  encode(key: string): string {
    return btoa(this.root + key);
  }

  decode(key: string): string {
    return atob(key).slice(this.root.length);
  }

  /** The keys under a prefix that ends in "/", or those of them after a key. "0" follows "/". */
  span(prefix: string, after?: string): { key: string; range_end: string } {
    return {
      key: this.encode(after === undefined ? prefix : `${after}\0`),
      range_end: this.encode(`${prefix.slice(0, -1)}0`),
    };
  }
}

export const encodeValue = (value: string): string => Buffer.from(value).toString("base64");

/** Bytes that are not UTF-8 read as empty, which the store reports as corrupt. Patched up, they might still parse. */
export function valueOf({ value = "" }: KeyValue): string {
  const bytes = Buffer.from(value, "base64");
  return isUtf8(bytes) ? bytes.toString() : "";
}
