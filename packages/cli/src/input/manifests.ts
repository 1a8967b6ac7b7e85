import { basename, resolve } from "node:path";
import { isLeft, type KubeObject, unwrap } from "@deploywright/model";
import { type LocatedManifest, locateManifests, parseManifests } from "@deploywright/yaml";
import { type File, readFiles, type Reading } from "./files.js";

/** An object, and where it is written. */
export type Manifest = LocatedManifest & { readonly file: string };

export type Input = {
  readonly manifests: readonly Manifest[];
  /** The paths that gave no object, and a folder's files of no bytes, as a failed `render > file` leaves them. */
  readonly emptyPaths: readonly string[];
};

const adviceFor = ({ name }: File): string =>
  /^kustomization\.ya?ml$/.test(basename(name))
    ? " If this file is for kustomize, pipe kubectl kustomize into -f -."
    : "";

/** The objects at some paths. A file that is named twice counts once. Throws with the error of each broken file. */
export async function readManifests(paths: readonly string[], reading: Reading): Promise<Input> {
  const byFile = new Map<string, Manifest[]>();
  const emptyPaths: string[] = [];
  const errors: Error[] = [];
  for (const path of new Set(paths)) {
    let count = 0;
    const files = await readFiles(path, reading);
    for (const file of files) {
      const parsed = parseManifests(file.bytes);
      if (isLeft(parsed)) errors.push(new Error(`${file.name}: ${parsed.left.message}${adviceFor(file)}`));
      else {
        byFile.set(resolve(file.name), located(file, parsed.right));
        count += parsed.right.length;
      }
    }
    if (count === 0) emptyPaths.push(path);
    else for (const { name, bytes } of files) if (bytes.length === 0) emptyPaths.push(name);
  }
  if (errors.length > 0) throw new AggregateError(errors);
  return { manifests: [...byFile.values()].flat(), emptyPaths };
}

/** Lines are asked for only when something is wrong, so they are found only then. */
function located({ name, bytes }: File, objects: readonly KubeObject[]): Manifest[] {
  let lines: LocatedManifest[] | undefined;
  return objects.map((object, index) => ({
    object,
    file: name,
    lineOf: (field) => (lines ??= unwrap(locateManifests(bytes)))[index]!.lineOf(field),
  }));
}

export const placeOf = ({ file, lineOf }: Manifest, field?: string): string => `${file}:${lineOf(field)}`;

export const noObjectsIn = (paths: readonly string[]): string =>
  `no objects in ${paths.map((path) => (path === "-" ? "standard input" : path)).join(", ")}`;
