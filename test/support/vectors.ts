import { readFileSync } from "node:fs";
import { join } from "node:path";

export function readJsonLines(file: string): any[] {
  return readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The cases of one file in test/vectors. */
export const readVectors = (name: string) => readJsonLines(join(__dirname, "../vectors", `${name}.jsonl`));
