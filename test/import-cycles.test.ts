import { dirname, join } from "node:path";
import { createScratch, ROOT } from "./support/built-package.js";
import { run } from "./support/cluster.js";

/** Runs the check on one package whose files import as given. */
async function check(imports: Record<string, string>): Promise<string> {
  const scratch = createScratch();
  for (const [file, target] of Object.entries(imports))
    scratch.project(join("one/src", dirname(file)), {
      [file.split("/").at(-1)!]: `import type { A } from "${target}";`,
    });
  return run(process.execPath, [join(ROOT, "scripts/lint/folder-cycles.mjs"), scratch.folder]).finally(scratch.remove);
}

test("the linter refuses a cycle between files, and one between folders whose files have none", async () => {
  await expect(check({ "a.ts": "./b.js", "b.ts": "./a.js" })).rejects.toThrow(/Import cycle/);
  await expect(check({ "x/a.ts": "../y/b.js", "y/c.ts": "../x/d.js" })).rejects.toThrow(/x\/a.ts imports .*y\/b.ts/);
  expect(await check({ "x/a.ts": "../y/b.js", "y/b.ts": "./c.js" })).toBe("");
});
