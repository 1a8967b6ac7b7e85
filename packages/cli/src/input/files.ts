import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { getSystemErrorMap } from "node:util";

export type File = { readonly name: string; readonly bytes: Uint8Array };

export type Reading = {
  readonly stdin: () => Readable;
  readonly recursive?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
};

const MANIFEST = /\.(ya?ml|json)$/;

/** The files at a path: itself, a folder's YAML and JSON files by name, or standard input for `-`. */
export async function readFiles(path: string, { stdin, recursive = false, signal }: Reading): Promise<File[]> {
  if (path === "-")
    return [{ name: "<stdin>", bytes: await buffer(signal ? addAbortSignal(signal, stdin()) : stdin()) }];
  if (/^https?:\/\//i.test(path)) throw new Error("-f takes no URL. Download the file, or pipe it into -f -.");
  try {
    const files: File[] = [];
    const names = (await stat(path)).isDirectory() ? await manifestsIn(path, recursive) : [path];
    for (const name of names) files.push({ name, bytes: await readFile(name, { signal }) });
    return files;
  } catch (error) {
    const { errno, path: culprit = path } = error as NodeJS.ErrnoException;
    const [, cause] = getSystemErrorMap().get(errno ?? 0) ?? [];
    throw cause ? new Error(`cannot read ${culprit}: ${cause}`) : error;
  }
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
