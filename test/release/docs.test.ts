import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { createScratch, ROOT } from "../support/built-package.js";
import { runSample, samplesIn, typeErrorsIn } from "../support/samples.js";

const samples = samplesIn(ROOT);
const scratch = createScratch();
const config = {
  extends: join(ROOT, "tsconfig.json"),
  compilerOptions: { rootDir: "/" },
  include: ["*.mts"],
  exclude: [],
};
const cwd = scratch.project("samples", {
  ...Object.fromEntries(samples.map(({ file, code }) => [`${file}.mts`, code])),
  "tsconfig.json": JSON.stringify(config),
  "package.json": "{}",
});
symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
afterAll(() => scratch.remove());

test("every sample has a known mark", () => {
  expect(samples.length).toBeGreaterThan(0);
  expect(samples.filter(({ mark }) => !["", "no-run", "jest"].includes(mark)).map(({ name }) => name)).toEqual([]);
});

test("every sample type-checks", async () => {
  expect(await typeErrorsIn(cwd)).toBe("");
});

test.each(samples.filter(({ mark }) => mark !== "no-run"))("$name prints what its comments say", async (sample) => {
  const { comments, output } = await runSample(cwd, sample);
  expect(output).toEqual(comments);
});

test("a comment that is not the output is noticed", async () => {
  const code =
    "for (const n of [1, 2]) console.log(n); // 1, 2\nconsole.log({ a: 1 });\n// { a: 2 }\nconsole.log(3);\n";
  expect(await runSample(cwd, { name: "", file: "wrong", mark: "", code })).toEqual({
    comments: ["1, 2", "{ a: 2 }"],
    output: ["1, 2", "{ a: 1 }"],
  });
});
