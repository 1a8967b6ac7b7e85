// The two promises of docs/limits.md, held against a build of each release.
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { deploymentConfigCrds, unwrap } from "deploywright";
import { startControlPlane } from "deploywright/testing";
import { parseManifests } from "deploywright/yaml";
import { build } from "esbuild";
import { cloneHead, createScratch, ROOT } from "../support/built-package.js";
import { run } from "../support/cluster.js";
import { startEtcd } from "../support/etcd.js";
import { runJest, runSample, samplesIn, typeErrorsIn } from "../support/samples.js";
import { readVectors } from "../support/vectors.js";

/** Add a line for each release, and never remove one. */
const RELEASES = [{ version: "0.1.0", commit: "3b7b6651bd4ba07523681df705766418e305f229" }];

const SLOW_MS = 900_000;
const scratch = createScratch();
let today: string;
beforeAll(async () => {
  today = await cloneHead(scratch);
  await run(process.execPath, ["scripts/build.mjs"], { cwd: today });
}, SLOW_MS);
afterAll(() => scratch.remove());

const widgetCrd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

/** Objects of many kinds, each under a name of its own. */
function objectsToStore() {
  const edited = readVectors("edits")
    .filter(({ before }, index) => index % 4 === 0 && before.kind !== "Service")
    .map(({ before }, index) => ({
      ...before,
      metadata: { ...before.metadata, namespace: "default", name: `edit-${index}` },
    }));
  return [...edited, ...unwrap(parseManifests(readFileSync(join(__dirname, "stored-objects.yaml"))))];
}

describe.each(RELEASES)("release $version", ({ version, commit }) => {
  const release = join(scratch.folder, version);
  const project = join(scratch.folder, `user-of-${version}`);

  beforeAll(async () => {
    await run("git", ["clone", "--quiet", ROOT, release]);
    await run("git", ["checkout", "--quiet", commit], { cwd: release });
    await run("npx", ["-y", "pnpm@12.30.1", "install", "--frozen-lockfile", "--ignore-scripts"], { cwd: release });
    await run(process.execPath, ["scripts/build.mjs"], { cwd: release });

    // The release's own programs and tools, with today's package in place of its source.
    const config = {
      extends: join(release, "tsconfig.base.json"),
      compilerOptions: { types: ["node"] },
      include: ["*.mts", "examples"],
      exclude: ["**/*.test.ts"],
    };
    scratch.project(`user-of-${version}`, {
      ...Object.fromEntries(samplesIn(release).map(({ file, code }) => [`${file}.mts`, code])),
      "tsconfig.json": JSON.stringify(config),
      "package.json": "{}",
    });
    for (const folder of ["examples", "test/support"])
      cpSync(join(release, folder), join(project, folder), { recursive: true });
    const modules = scratch.project(`user-of-${version}/node_modules`);
    for (const name of readdirSync(join(release, "node_modules")).filter((name) => !name.startsWith(".")))
      // A user has one copy of jest, whose types the matchers extend.
      symlinkSync(join(["@jest", "expect"].includes(name) ? ROOT : release, "node_modules", name), join(modules, name));
    symlinkSync(today, join(modules, "deploywright"));
  }, SLOW_MS);

  test("its samples and examples compile against today's types", async () => {
    expect(await typeErrorsIn(project)).toBe("");
  });

  test("today's package has every export that it had", async () => {
    const { exports } = JSON.parse(readFileSync(join(release, "package.json"), "utf8"));
    const entries = Object.keys(exports).filter((subpath) => exports[subpath].types);
    const reExports = entries.map((subpath) => {
      const entry = `deploywright${subpath.slice(1)}`;
      const report = readFileSync(join(release, `api/${entry.replace("/", "-")}.api.md`), "utf8");
      const names = new Set(report.match(/(?<=^export (?:function|const|class|type|interface) )\w+/gm));
      expect(names.size).toBeGreaterThan(0);
      return `export { ${[...names].map((name) => `type ${name} as ${name}${subpath.slice(2)}_`).join(", ")} } from "${entry}";`;
    });
    writeFileSync(join(project, "exports.mts"), reExports.join("\n"));
    expect(await typeErrorsIn(project)).toBe("");
  });

  test(
    "its samples print what they printed",
    async () => {
      const samples = samplesIn(release).filter(({ mark }) => mark !== "no-run");
      expect(samples.length).toBeGreaterThan(10);
      for (const sample of samples) {
        const now = await runSample(project, sample, ["deploywright"]);
        const then = sample.mark === "jest" ? now : await runSample(release, sample, ["deploywright"]);
        expect({ name: sample.name, ...now }).toEqual({ name: sample.name, ...then });
      }
    },
    SLOW_MS,
  );

  test(
    "its examples run, and pass their tests",
    async () => {
      const files = (readdirSync(join(project, "examples"), { recursive: true }) as string[]).filter((file) =>
        /(\.test|main)\.ts$/.test(file),
      );
      const entryPoints = files.map((file) => join("examples", file));
      await build({
        absWorkingDir: project,
        entryPoints,
        outdir: "examples",
        bundle: true,
        packages: "external",
        platform: "node",
      });
      const tests = entryPoints.filter((file) => file.includes(".test.")).map((file) => file.replace(/ts$/, "js"));
      expect(await runJest(project, tests)).toMatchObject({ success: true, numPassedTestSuites: 4 });
      for (const example of ["deploy-tool", "deployment-config"])
        expect(
          await run(process.execPath, [`examples/${example}/main.js`], { cwd: project, env: { KUBECONFIG: devNull } }),
        ).not.toBe("");
    },
    SLOW_MS,
  );

  async function expectStoredDataToOpen(host: object) {
    const objects = objectsToStore();
    const runWith = async (user: string, shrink = false) => {
      writeFileSync(join(project, "input.json"), JSON.stringify({ host, objects, shrink }));
      return JSON.parse(
        await run(process.execPath, [join(__dirname, "stored-data.cjs"), user, join(project, "input.json")]),
      );
    };
    const written = await runWith(release);
    expect(written.written.length).toBeGreaterThan(objects.length);

    expect(await runWith(project)).toEqual({ ...written, written: [], rolled: 0, writes: 0 });
    // Only the release's record and inventory say that these were ever declared.
    const shrunk = await runWith(project, true);
    expect([shrunk.setIsOk, shrunk.pruned, shrunk.trimmed]).toEqual([true, ["dropped"], { a: "1" }]);
    // And the way back is open.
    expect(await runWith(release, true)).toMatchObject({ setIsOk: true, rolled: 0, pruned: [], trimmed: { a: "1" } });
  }

  test(
    "what it stored in etcd needs no write and no rollout",
    async () => {
      const etcd = await startEtcd();
      await expectStoredDataToOpen({ endpoints: etcd.endpoints }).finally(etcd.stop);
    },
    SLOW_MS,
  );

  test(
    "what it stored on an API server needs no write and no rollout",
    async () => {
      const plane = await startControlPlane({ crds: [widgetCrd, ...deploymentConfigCrds] });
      await expectStoredDataToOpen({ kubeconfig: plane.kubeconfig }).finally(() => plane.stop());
    },
    SLOW_MS,
  );
});
