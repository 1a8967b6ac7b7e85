import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The version of the nearest package around this file that has one: the workspace's private packages do not. */
export function packageVersion(folder: string = __dirname): string {
  const file = join(folder, "package.json");
  const { version } = (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {}) as { version?: string };
  return version ?? (dirname(folder) === folder ? "unknown" : packageVersion(dirname(folder)));
}
