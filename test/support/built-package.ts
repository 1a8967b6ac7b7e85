import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "./cluster.js";

export const ROOT = join(__dirname, "../..");

export type Scratch = ReturnType<typeof createScratch>;

/** A temporary folder outside the checkout. */
export function createScratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "deploywright-release-")));
  return {
    folder,
    /** Makes a folder with these files in it. */
    project(name: string, files: Record<string, string> = {}): string {
      mkdirSync(join(folder, name), { recursive: true });
      for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, name, file), text);
      return join(folder, name);
    },
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/** Clones HEAD, so that what is built is what is committed, and the checkout stays as it is. It borrows the checkout's tools. */
export async function cloneHead({ folder }: Scratch): Promise<string> {
  const clone = join(folder, "clone");
  await run("git", ["clone", "--quiet", ROOT, clone]);
  symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
  return clone;
}

/** Runs `work` on the folder of a fresh build of HEAD. Inside it, `deploywright` resolves as it does for users. */
export async function withBuiltPackage(work: (folder: string) => Promise<void>): Promise<void> {
  const scratch = createScratch();
  try {
    const clone = await cloneHead(scratch);
    await run(process.execPath, ["scripts/build.mjs"], { cwd: clone });
    await work(clone);
  } finally {
    scratch.remove();
  }
}
