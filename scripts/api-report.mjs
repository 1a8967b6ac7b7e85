// Compares each entry point of the built package with its report in api/. With --update, rewrites the reports.
// It also fails on an export, method or option without a doc comment, and on a type that a signature names but no
// entry point exports.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { findUndocumented } from "./api/doc-comments.mjs";

const update = process.argv.includes("--update");
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "api-report-"));
const problems = findUndocumented(Object.values(manifest.exports).flatMap(({ types }) => types ?? []));
const exported = new Set();
const named = new Map();
// These only check arguments, so no inferred type holds them, and they stay free to change.
const HELPER_TYPES = new Set(["UnknownFields"]);

function extract(name, types) {
  const compilerOptions = { target: "es2022", module: "node16", types: ["node"], skipLibCheck: true };
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: resolve("package.json"),
    configObjectFullPath: undefined,
    configObject: {
      projectFolder: resolve("."),
      mainEntryPointFilePath: resolve(types),
      compiler: { overrideTsconfig: { compilerOptions, files: [resolve(types)] } },
      newlineKind: "lf",
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: scratch,
        reportTempFolder: join(scratch, "temp"),
      },
      messages: {
        extractorMessageReporting: { "ae-forgotten-export": { logLevel: "warning", addToApiReportFile: false } },
      },
    },
  });
  Extractor.invoke(config, {
    localBuild: true,
    messageCallback(message) {
      message.handled = true;
      if (message.messageId === "ae-forgotten-export") named.set(/"(.+?)(?:_\d+)?"/.exec(message.text)[1], name);
      else if (message.logLevel === "error") problems.push(`${name}: ${message.formatMessageWithoutLocation()}`);
    },
  });
  return readFileSync(join(scratch, `${name}.api.md`), "utf8");
}

try {
  for (const [subpath, { types }] of Object.entries(manifest.exports)) {
    if (!types) continue;
    const name = manifest.name + subpath.slice(1).replace("/", "-");
    const file = `api/${name}.api.md`;
    const report = extract(name, types);
    const declarations =
      /^\/\/ @public.*\n(?:\/\/.*\n)*(?:export )?(?:\w+ )+?(\w+?)(?:_\d+)?(?=[<(:]| [={]| extends)/gm;
    for (const [, symbol] of report.matchAll(declarations)) exported.add(symbol);
    if (update) {
      mkdirSync("api", { recursive: true });
      writeFileSync(file, report);
    } else if (!existsSync(file) || readFileSync(file, "utf8") !== report) {
      problems.push(`${file} is out of date. If the change of API is meant, run \`pnpm api:update\`.`);
    }
  }
} finally {
  rmSync(scratch, { recursive: true });
}

for (const [symbol, name] of named) {
  if (!exported.has(symbol) && !HELPER_TYPES.has(symbol))
    problems.push(`${name}: a public signature names ${symbol}, which no entry point exports`);
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
