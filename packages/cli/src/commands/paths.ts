import type { Flags } from "../flags/flags.js";
import { unreadFolders } from "../input/files.js";
import { type Manifest, noObjectsIn, readManifests } from "../input/manifests.js";
import type { Host } from "./session.js";

/** The manifests that a command line names. Operands count as `-f`, so that `-f *.yaml` works. */
export async function namedManifests(
  { stdin, signal, terminal }: Host,
  { filename = [], recursive, prune, allowEmpty }: Flags,
  operands: readonly string[],
): Promise<readonly Manifest[]> {
  const paths = [...filename, ...operands];
  if (paths.length === 0) throw new Error("name the files with -f PATH, or standard input with -f -");
  const { manifests, emptyPaths } = await readManifests(paths, { stdin, signal, recursive });
  // What is passed over would be pruned.
  const unread = !recursive && (prune || emptyPaths.length > 0) ? await unreadFolders(paths) : [];
  if (unread.length > 0)
    terminal.warning(`the files in ${unread.join(", ")} are not read. To read subfolders, pass -R.`);
  if (allowEmpty || emptyPaths.length === 0) return manifests;
  // With --prune, the empty output of a failed template step would delete all that it was to declare.
  if (prune) {
    const loss = manifests.length === 0 ? "the whole set" : "all that the other input does not declare";
    throw new Error(`${noObjectsIn(emptyPaths)}. To prune ${loss}, pass --allow-empty.`);
  }
  if (manifests.length === 0) throw new Error(noObjectsIn(emptyPaths));
  terminal.warning(noObjectsIn(emptyPaths));
  return manifests;
}
