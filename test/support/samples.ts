// Every `ts` block of the README and docs/ is a module that must compile and run.
// "ts no-run" marks one that needs a server, "ts jest" a jest test file, and "ts file=NAME" a step of a tutorial.
import { readdirSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT } from "./built-package.js";
import { run } from "./cluster.js";

export type Sample = { name: string; file: string; mark: string; code: string };

/** The samples of a checkout's docs. */
export function samplesIn(checkout: string): Sample[] {
  const docs = (readdirSync(join(checkout, "docs"), { recursive: true }) as string[]).map((name) => `docs/${name}`);
  return ["README.md", ...docs.filter((page) => page.endsWith(".md"))].flatMap((page) => {
    const text = readFileSync(join(checkout, page), "utf8");
    return Array.from(text.matchAll(/^ *```(?:ts|typescript)\b(.*)\n([^]*?)^ *```$/gm), (match) => {
      const line = text.slice(0, match.index).split("\n").length;
      // Padded, so that an error's line number is the page's.
      const code = "\n".repeat(line) + match[2];
      return { name: `${page}:${line}`, file: `${page.replace(/\W/g, "-")}-${line}`, mark: match[1]!.trim(), code };
    }).filter(({ mark }) => !mark.startsWith("file="));
  });
}

/** A `console.log`, and the comment at its end or on the lines below. */
const LOG = /console\.log\((?=[^]*?\)[;,]( \/\/.*|(?:\n *\/\/.*)*)$)/gm;

const RECORDER = `
const printed = {};
globalThis.logAs = (index, ...values) => (printed[index] ??= []).push(require("node:util").format(...values));
process.on("exit", () => require("node:fs").writeSync(1, "\\n" + JSON.stringify(printed)));`;

const node = (cwd: string, ...args: string[]) =>
  run(process.execPath, args, { cwd, env: { KUBECONFIG: devNull, NODE_PATH: "" } });

/** The compiler's complaints about a project. */
export const typeErrorsIn = (cwd: string) => node(cwd, join(ROOT, "node_modules/typescript/bin/tsc"), "-p", ".");

/** Runs jest on CommonJS files of a project, and gives its report. */
export async function runJest(cwd: string, files: string[]) {
  const flags = ["--transform={}", "--testTimeout=60000", "--json", "--runInBand", "--runTestsByPath"];
  return JSON.parse(await node(cwd, join(ROOT, "node_modules/jest/bin/jest.js"), ...flags, ...files));
}

/**
 * Runs a sample in a project. For each `console.log` that has a comment, it gives the comment and what was printed,
 * with white space folded. One that ran several times may list its lines with commas.
 */
export async function runSample(cwd: string, { file, mark, code }: Sample, external: string[] = []) {
  const comments = Array.from(code.matchAll(LOG), (match) => match[1]!.replace(/^ *\/\//gm, ""));
  let index = 0;
  const isTest = mark === "jest";
  const outfile = join(cwd, isTest ? `${file}.test.js` : `${file}.mjs`);
  const prelude = `const require = (await import("node:module")).createRequire(import.meta.url);${RECORDER}`;
  await build({
    stdin: { contents: isTest ? code : code.replace(LOG, () => `logAs(${index++}, `), loader: "ts", resolveDir: cwd },
    absWorkingDir: cwd,
    tsconfig: "tsconfig.json",
    outfile,
    bundle: true,
    platform: "node",
    format: isTest ? "cjs" : "esm",
    external: ["@kubernetes/client-node", "@jest/globals", "prom-client", ...external],
    banner: { js: isTest ? "" : prelude },
  });
  if (isTest) return runJest(cwd, [outfile]).then(() => ({ comments: [], output: [] }));

  const printed = JSON.parse((await node(cwd, outfile)).split("\n").at(-1)!);
  const fold = (text: string) => text.replace(/\s+/g, " ").trim();
  const pairs = comments.map(fold).flatMap((comment, i) => {
    const lines: string[] = (printed[i] ?? []).map(fold);
    return comment === "" ? [] : [{ comment, output: lines.join(lines.join(", ") === comment ? ", " : " ") }];
  });
  return { comments: pairs.map(({ comment }) => comment), output: pairs.map(({ output }) => output) };
}
