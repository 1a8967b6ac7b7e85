// Runs the benchmarks that are named, or all of them, each in its own process and against the built package.
import { spawnSync } from "node:child_process";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";

const ALL = [
  "plan",
  "catalog",
  "operator",
  "get",
  "controller",
  "informer",
  "scale",
  "growth",
  "store",
  "events",
  "soak",
  "test-kit",
  "check-operator",
  "sandbox",
  "yaml",
  "apply",
  "import",
  "bundle",
];
const names = process.argv.length > 2 ? process.argv.slice(2) : ALL;
const unknown = names.filter((name) => !ALL.includes(name));
if (unknown.length > 0)
  throw new Error(`No benchmark is named ${unknown.join(" or ")}. Choose from ${ALL.join(", ")}.`);

// Without the root tsconfig's paths, `deploywright` resolves to dist, as it does for users.
const env = { ...process.env, TSX_TSCONFIG_PATH: join(__dirname, "../tsconfig.base.json") };

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`);
for (const name of names) {
  console.log(`\n${name}`);
  const { status } = spawnSync(process.execPath, ["--import", "tsx", join(__dirname, `${name}.ts`)], {
    env,
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
