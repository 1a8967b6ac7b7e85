import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import { DeploywrightError } from "@deploywright/model";

export type KeyPair = { readonly cert: Buffer; readonly key: Buffer };

/** The tls.crt and tls.key of a folder. Throws unless they belong together, as they may not in the middle of a renewal. */
export async function readKeyPair(folder: string): Promise<KeyPair> {
  try {
    const pair = { cert: await readFile(join(folder, "tls.crt")), key: await readFile(join(folder, "tls.key")) };
    if (pair.cert.length === 0 || pair.key.length === 0) throw new Error("one of them is empty");
    createSecureContext(pair);
    return pair;
  } catch (cause) {
    const message = `The webhooks need a tls.crt and its tls.key in ${folder}: ${(cause as Error).message}`;
    throw new DeploywrightError("Invalid", message, { cause });
  }
}
