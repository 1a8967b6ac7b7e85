// Every `ts` block of the README and docs/ is a module that must compile and run.
// "ts no-run" marks one that needs a server, and "ts jest" a jest test file.
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { createScratch, ROOT } from "../support/built-package.js";
import { run } from "../support/cluster.js";

const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith(".md") && existsSync(join(ROOT, page)),
);

const samples = pages.flatMap((page) => {
  const text = readFileSync(join(ROOT, page), "utf8");
  return Array.from(text.matchAll(/^ *```(?:ts|typescript)\b(.*)\n([^]*?)^ *```$/gm), (match) => {
    const [mark, line] = [match[1]!.trim(), text.slice(0, match.index).split("\n").length];
    // Padded, so that an error's line number is the page's.
    return {
      name: `${page}:${line}`,
      file: `${page.replace(/\W/g, "-")}-${line}`,
      mark,
      code: "\n".repeat(line) + match[2],
    };
  });
});

const scratch = createScratch();
const cwd = scratch.project("samples", Object.fromEntries(samples.map(({ file, code }) => [`${file}.mts`, code])));
const node = (...args: string[]) => run(process.execPath, args, { cwd, env: { KUBECONFIG: devNull } });

beforeAll(() => {
  const config = {
    extends: join(ROOT, "tsconfig.json"),
    compilerOptions: { rootDir: "/" },
    include: ["*.mts"],
    exclude: [],
  };
  scratch.project("samples", { "tsconfig.json": JSON.stringify(config), "package.json": "{}" });
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
});
afterAll(() => scratch.remove());

async function compile(file: string, format: "esm" | "cjs", outfile: string): Promise<string> {
  const js = format === "esm" ? 'const require = (await import("node:module")).createRequire(import.meta.url);' : "";
  const external = ["@kubernetes/client-node", "@jest/globals", "prom-client"];
  await build({
    absWorkingDir: cwd,
    entryPoints: [`${file}.mts`],
    outfile,
    bundle: true,
    platform: "node",
    format,
    external,
    banner: { js },
  });
  return outfile;
}

test("every sample has a known mark", () => {
  expect(samples.length).toBeGreaterThan(0);
  expect(samples.filter(({ mark }) => !["", "no-run", "jest"].includes(mark)).map(({ name }) => name)).toEqual([]);
});

test("every sample type-checks", async () => {
  expect(await node(join(ROOT, "node_modules/typescript/bin/tsc"), "-p", ".")).toBe("");
});

test.each(samples.filter(({ mark }) => mark !== "no-run"))("$name runs", async ({ file, mark }) => {
  const args =
    mark === "jest"
      ? [
          join(ROOT, "node_modules/jest/bin/jest.js"),
          "--transform={}",
          "--testTimeout=60000",
          "--runTestsByPath",
          await compile(file, "cjs", `${file}.test.js`),
        ]
      : [await compile(file, "esm", `${file}.mjs`)];
  await expect(node(...args)).resolves.toEqual(expect.any(String));
});
