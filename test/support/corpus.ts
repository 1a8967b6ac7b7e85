import { existsSync } from "node:fs";
import { join } from "node:path";
import { readJsonLines } from "./vectors.js";

/** Real manifests from public repositories. They are not ours to commit, so DEPLOYWRIGHT_CORPUS names their folder. */
export function corpusPath(...names: string[]): string {
  const folder = process.env.DEPLOYWRIGHT_CORPUS;
  if (!folder || !existsSync(folder)) throw new Error("Set DEPLOYWRIGHT_CORPUS to the folder that holds the corpus.");
  return join(folder, ...names);
}

export const readCorpus = (name: "workloads" | "deployment-configs") => readJsonLines(corpusPath(`${name}.jsonl`));
