import type { Host } from "./commands/session.js";
import { connectByKubeConfig } from "./connect.js";
import { Terminal } from "./output/terminal.js";
import { run } from "./run.js";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
/** npx passes on a Ctrl-C that the terminal has already sent us. */
const SAME_KEYPRESS_MS = 1000;

/** Runs this process's command line. The first Ctrl-C stops it in good order, and a later one at once. */
export async function main(connect: Host["connect"] = connectByKubeConfig): Promise<void> {
  const interrupted = new AbortController();
  const interrupt = (): void => {
    interrupted.abort(new Error("interrupted"));
    setTimeout(() => SIGNALS.forEach((name) => process.off(name, interrupt)), SAME_KEYPRESS_MS).unref();
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  process.exitCode = await run(process.argv.slice(2), {
    terminal: new Terminal(process.stdout, process.stderr, process.env),
    stdin: () => process.stdin,
    connect,
    signal: interrupted.signal,
  });
}
