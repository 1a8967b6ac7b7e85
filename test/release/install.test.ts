import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { cloneHead, createScratch, ROOT } from "../support/built-package.js";
import { run } from "../support/cluster.js";
import { crdOf, resourceOf } from "../support/crds.js";
import { expectCommandToDeploy, expectCommandToValidate } from "./command-story.js";

const INSTALL_MS = 900_000;
const SUBPATHS = ["", "/memory", "/yaml", "/etcd", "/kubernetes", "/runtime", "/operator", "/testing"];

const ESM_IMPORTS = `import { reconcile } from "deploywright"; import { createMemoryClient } from "deploywright/memory";`;
const CJS_IMPORTS = `const { reconcile } = require("deploywright"); const { createMemoryClient } = require("deploywright/memory");`;
const STORY = `
async function story() {
  const client = createMemoryClient();
  const labels = { app: "web" };
  const metadata = { name: "web", namespace: "shop" };
  await reconcile(client, { apiVersion: "v1", kind: "Secret", metadata, stringData: { token: "é" } });
  const actions = [];
  for (const image of ["web:1", "web:1", "web:2"]) {
    const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [{ name: "app", image }] } } };
    const options = { rolloutTriggers: [{ name: "token", secretName: "web" }] };
    actions.push((await reconcile(client, { apiVersion: "apps/v1", kind: "Deployment", metadata, spec }, options)).action);
  }
  await client.close();
  return actions.join();
}
`;
const ACTIONS = "create,none,update";

const scratch = createScratch();
let clone: string;
beforeAll(async () => void (clone = await cloneHead(scratch)));
afterAll(() => scratch.remove());

async function install(name: string, source: string): Promise<string> {
  const cwd = scratch.project(name, {
    "package.json": '{ "private": true }',
    "story.mjs": `${ESM_IMPORTS}${STORY}console.log(await story());`,
    "story.cjs": `${CJS_IMPORTS}${STORY}story().then(console.log);`,
  });
  await run("npm", ["install", "--no-audit", "--no-fund", source], { cwd });
  return cwd;
}

// Without NODE_PATH, which pnpm sets and which would hide a missing dependency.
const node = (cwd: string, ...args: string[]) => run(process.execPath, args, { cwd, env: { NODE_PATH: "" } });

describe("installed from npm pack", () => {
  let project: string;
  beforeAll(async () => {
    await run("npm", ["pack", "--pack-destination", scratch.folder], { cwd: clone });
    const tarball = readdirSync(scratch.folder).find((name) => name.endsWith(".tgz"))!;
    project = await install("packed", join(scratch.folder, tarball));
  }, INSTALL_MS);

  test.each(["story.mjs", "story.cjs"])("%s reconciles", async (file) => {
    expect(await node(project, file)).toBe(`${ACTIONS}\n`);
  });

  test("every entry point gives import and require the same exports, without client-node", async () => {
    const script = `(async () => { for (const subpath of ${JSON.stringify(SUBPATHS)}) {
      const [required, imported] = [require("deploywright" + subpath), await import("deploywright" + subpath)];
      const names = Object.keys(required);
      console.log(names.length > 0 && names.every((name) => required[name] && imported[name] === required[name]));
    } })()`;
    expect(await node(project, "-e", script)).toBe("true\n".repeat(SUBPATHS.length));
    expect(existsSync(join(project, "node_modules/@kubernetes"))).toBe(false);
  });

  test("npx deploywright validates", () => expectCommandToValidate(project));

  test("npx deploywright deploys to a real server", () => expectCommandToDeploy(project), INSTALL_MS);

  test("it ships no tests and names no private package", () => {
    const folder = join(project, "node_modules/deploywright");
    const files = (readdirSync(folder, { recursive: true }) as string[]).filter((file) => /\.(js|ts)$/.test(file));
    expect(files.filter((file) => file.includes(".test."))).toEqual([]);
    expect(files.filter((file) => readFileSync(join(folder, file), "utf8").includes('"@deploywright/'))).toEqual([]);
  });

  test.each([
    ["node16", "node16", "main.cts"],
    ["nodenext", "nodenext", "main.mts"],
    ["esnext", "bundler", "main.ts"],
  ])("its types hold with module %s and resolution %s", async (module, resolution, file) => {
    const imports = SUBPATHS.map((subpath, index) => `export * as entry${index} from "deploywright${subpath}";`);
    const misuse = "// @ts-expect-error\nvoid reconcile(createMemoryClient(), 1);";
    scratch.project("packed", { [file]: [ESM_IMPORTS, ...imports, STORY, misuse].join("\n") });
    const flags = ["--noEmit", "--strict", "--target", "es2022", "--module", module, "--moduleResolution", resolution];
    expect(await node(project, join(ROOT, "node_modules/typescript/bin/tsc"), ...flags, file)).toBe("");
  });

  test.each([
    ["operator", 'entry.defineController({ for: { apiVersion: "v1", kind: "Secret" }, reconcile() {} })'],
    ["testing", "entry.createTestCluster().serve().then((sandbox) => sandbox.kubeConfig)"],
  ])("a library that imports only /%s can export what it infers", async (subpath, value) => {
    const source = `import * as entry from "deploywright/${subpath}"; export const value = ${value};`;
    scratch.project("packed", { "library.mts": source });
    const flags = ["--declaration", "--emitDeclarationOnly", "--strict", "--target", "es2022", "--module", "node16"];
    expect(await node(project, join(ROOT, "node_modules/typescript/bin/tsc"), ...flags, "library.mts")).toBe("");
  });

  test("it loads under jest with no configuration", async () => {
    const requires = SUBPATHS.map((subpath) => `require("deploywright${subpath}");`).join("");
    scratch.project("packed", {
      "story.test.js": `${requires}${CJS_IMPORTS}${STORY}test("story", async () => expect(await story()).toBe("${ACTIONS}"), 60000);`,
    });
    const report = JSON.parse(await node(project, join(ROOT, "node_modules/jest/bin/jest.js"), "--json", "--no-cache"));
    expect(report).toMatchObject({ success: true, numPassedTests: 1 });
  });

  /** A minified bundle of some exports: its size, and the files that are in it. */
  async function bundleOf(names: string): Promise<{ bytes: number; files: string[] }> {
    const stdin = { contents: `export { ${names} } from "deploywright";`, resolveDir: project };
    const { metafile, outputFiles } = await build({
      stdin,
      bundle: true,
      minify: true,
      platform: "browser",
      format: "esm",
      metafile: true,
      write: false,
    });
    const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs));
    const files = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([file]) => file);
    return { bytes: outputFiles[0]!.contents.length, files };
  }

  test("a bundle of canTrigger is at most 15 kB, and has no field table", async () => {
    const { bytes, files } = await bundleOf("canTrigger");
    expect(files.filter((file) => /can-trigger|table\.generated/.test(file))).toEqual([
      expect.stringContaining("can-trigger"),
    ]);
    expect(bytes).toBeLessThanOrEqual(15_000);
  });

  test("a bundle of plan has each kind's rules, but not its server's, its readiness or its rollouts", async () => {
    const { files } = await bundleOf("plan");
    expect(files).toContainEqual(expect.stringContaining("kinds/service/kind.js"));
    expect(files.filter((file) => /kinds\/.*\b(?:server|allocation|readiness|pods)\.js$/.test(file))).toEqual([]);
  });

  test("CEL and RE2 are in a bundle of createCatalog, and not in one of plan, reconcile and validate", async () => {
    const heavyPartsOf = async (names: string): Promise<string[]> => {
      const { files } = await bundleOf(names);
      return [...new Set(files.flatMap((file) => /cel-js|re2js|\/cel\//.exec(file) ?? []))].sort();
    };
    expect(await heavyPartsOf("createCatalog")).toEqual(["/cel/", "cel-js", "re2js"]);
    expect(await heavyPartsOf("plan, reconcile, validate")).toEqual([]);
  });

  test("Node loads CEL only when a rule is first needed", async () => {
    const crd = crdOf("Widget", { type: "string", "x-kubernetes-validations": [{ rule: "self != ''" }] });
    const script = `
      const { createCatalog, unwrap, validate } = require("deploywright");
      const isLoaded = () => Object.keys(require.cache).some((file) => file.includes("cel-js"));
      const catalog = unwrap(createCatalog([${JSON.stringify(crd)}]));
      const before = isLoaded();
      validate(${JSON.stringify(resourceOf("Widget", "a"))}, { catalog });
      console.log([before, isLoaded()].join());`;
    expect(await node(project, "-e", script)).toBe("false,true\n");
  });

  test("deploywright and deploywright/memory bundle for a browser, and run with no Node globals", async () => {
    const contents = `${ESM_IMPORTS} import * as everything from "deploywright"; globalThis.kept = everything; ${STORY} globalThis.told = story();`;
    const bundle = await build({
      stdin: { contents, resolveDir: project },
      bundle: true,
      platform: "browser",
      write: false,
    });
    const web = {
      AbortController,
      AbortSignal,
      TextDecoder,
      TextEncoder,
      atob,
      btoa,
      clearTimeout,
      crypto,
      queueMicrotask,
      setTimeout,
    };
    expect(bundle.warnings).toEqual([]);
    expect(await runInNewContext(`${bundle.outputFiles[0]!.text}; told`, web)).toBe(ACTIONS);
  });
});

describe("installed from git", () => {
  let project: string;
  beforeAll(async () => void (project = await install("from-git", `git+${pathToFileURL(clone).href}`)), INSTALL_MS);

  test.each(["story.mjs", "story.cjs"])("%s reconciles", async (file) => {
    expect(await node(project, file)).toBe(`${ACTIONS}\n`);
  });

  test("npx deploywright validates", () => expectCommandToValidate(project));
});
