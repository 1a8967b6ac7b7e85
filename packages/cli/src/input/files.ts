import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { MANIFEST_LIMITS } from "@deploywright/yaml";

export type File = { readonly name: string; readonly bytes: Uint8Array };

export type Reading = {
  readonly stdin: () => Readable;
  readonly recursive?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
};

const MANIFEST = /\.(ya?ml|json)$/;

/** The files at a path: itself, a folder's YAML and JSON files by name, or standard input for `-`. */
export async function readFiles(path: string, { stdin, recursive = false, signal }: Reading): Promise<File[]> {
  if (path === "-") return [{ name: "<stdin>", bytes: await bytesOf(stdin(), signal) }];
  if (/^https?:\/\//i.test(path)) throw new Error("-f takes no URL. Download the file, or pipe it into -f -.");
  try {
    const files: File[] = [];
    const names = (await stat(path)).isDirectory() ? await manifestsIn(path, recursive) : [path];
    for (const name of names) files.push({ name, bytes: await bytesOf(createReadStream(name), signal) });
    return files;
  } catch (error) {
    const { errno, path: culprit = path } = error as NodeJS.ErrnoException;
    const [, cause] = getSystemErrorMap().get(errno ?? 0) ?? [];
    throw cause ? new Error(`cannot read ${culprit}: ${cause}`) : error;
  }
}

/** It stops once it has more than the parser takes, so that a huge or endless input is refused at once. */
async function bytesOf(stream: Readable, signal: AbortSignal | undefined): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of signal ? addAbortSignal(signal, stream) : stream) {
    const bytes = Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk as string);
    chunks.push(bytes);
    size += bytes.length;
    if (size > MANIFEST_LIMITS.size) break;
  }
  return Buffer.concat(chunks);
}

/** The subfolders with manifests that reading these paths without `recursive` passes over. */
export async function unreadFolders(paths: readonly string[]): Promise<string[]> {
  const unread: string[] = [];
  for (const path of paths.filter((each) => each !== "-")) {
    // This is only for advice, so a file or an unreadable folder gives none.
    for (const entry of await readdir(path, { withFileTypes: true }).catch(() => [])) {
      if (!entry.isDirectory() || entry.name.startsWith(".")) continue;
      const folder = join(path, entry.name);
      if ((await manifestsIn(folder, true).catch(() => [])).length > 0) unread.push(folder);
    }
  }
  return unread;
}

/** It passes over `.#` locks, `._` resource forks and the `..data` of a mounted volume, and follows no link to a folder. */
async function manifestsIn(folder: string, recursive: boolean): Promise<string[]> {
  const entries = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => !/^\.[#_.]/.test(name));
  const found: string[] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (!entry.isDirectory() && MANIFEST.test(path)) found.push(path);
    else if (entry.isDirectory() && recursive) found.push(...(await manifestsIn(path, recursive)));
  }
  return found;
}
