// Run in a child process with a small heap. Prints why each text was refused.
import { isLeft } from "deploywright";
import { parseManifests } from "deploywright/yaml";
import { thing } from "./kubectl-reads.js";

const MIB = 2 ** 20;

function layers(count: number, first: string, next: (alias: string) => string): string {
  return thing(Array.from({ length: count }, (_, i) => `a${i}: &a${i} ${i ? next(`*a${i - 1}`) : first}`).join("\n"));
}

const texts = {
  "too long": () => "#".repeat(17 * MIB),
  "one huge object": () => thing(`data: ${"a".repeat(15 * MIB)}`),
  "a billion laughs": () => layers(10, "lol", (alias) => `[${`${alias},`.repeat(10)}]`),
  "a billion merges": () => layers(10, "{}", (alias) => `{<<: [${`${alias},`.repeat(10)}]}`),
  "a long text, aliased": () => thing(`a: &a ${"a".repeat(MIB)}\nb: [${"*a,".repeat(5000)}]`),
  "bombs in many documents": () => `${layers(5, "lol", (alias) => `[${`${alias},`.repeat(10)}]`)}---\n`.repeat(5000),
  "deep brackets": () => "[".repeat(8 * MIB),
  "deep blocks": () => "- ".repeat(4 * MIB),
  "deep through aliases": () => layers(300, "1", (alias) => `[${alias}]`),
  "dense tokens": () => thing(`a: [${"[],".repeat(4 * MIB)}]`),
  "one huge quoted text": () => thing(`data: "${"a".repeat(15 * MIB)}"`),
  "blank lines": () => thing(`data: |\n a${"\r".repeat(15 * MIB)} a`),
  "empty documents": () => "---\n".repeat(400_000),
  "dense JSON": () => `{"a": [${"{},".repeat(5 * MIB)}{}]}`,
  "documents on one indented line": () => " ".repeat(8 * MIB) + '{"apiVersion": "v1", "kind": "A"}'.repeat(20_001),
  "a flood of faults": () => thing(`a: [${"@,".repeat(100_000)}]`),
};

const outcomes = Object.entries(texts).map(([name, make]) => {
  const result = parseManifests(make());
  return [name, isLeft(result) ? result.left.message : "accepted"];
});
console.log(JSON.stringify(Object.fromEntries(outcomes)));
