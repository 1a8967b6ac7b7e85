import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { isLeft, type KubeObject } from "deploywright";
import { parseManifests } from "deploywright/yaml";

/** The objects in files, in folders' YAML and JSON files, or in standard input for `-`. */
export async function readManifests(paths: readonly string[]): Promise<KubeObject[]> {
  const files = (await Promise.all(paths.map(filesAt))).flat();
  const objects = (await Promise.all(files.map(readObjects))).flat();
  // With --prune, the empty output of a failed template step would delete the whole set.
  if (objects.length === 0) throw new Error(`no objects in ${paths.join(", ")}`);
  return objects;
}

async function filesAt(path: string): Promise<string[]> {
  if (path === "-" || !(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /\.(ya?ml|json)$/.test(name));
  return names.sort().map((name) => join(path, name));
}

async function readObjects(file: string): Promise<KubeObject[]> {
  const parsed = parseManifests(await (file === "-" ? buffer(process.stdin) : readFile(file)));
  if (isLeft(parsed)) throw new Error(`${file}: ${parsed.left.message}`);
  return parsed.right;
}
