import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

// The programs' parent. Its channel to us closes however we end, SIGKILL included; it then kills them and cleans up.
// It is text so that no bundler, transpiler or coverage tool stands between it and Node.
const SCRIPT = `
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const folder = process.argv[1];
const running = new Map();
let leaving = false;
function leave() {
  leaving = true;
  for (const child of running.values()) child.kill("SIGKILL");
  if (running.size > 0) return;
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.exit();
}
process.on("message", ({ name, file, args, env, signal }) => {
  if (signal) return running.get(name)?.kill(signal);
  const log = fs.openSync(folder + "/" + name + ".log", "w");
  const child = spawn(file, args, { cwd: folder, env, stdio: ["ignore", log, log] });
  fs.closeSync(log);
  running.set(name, child);
  let failure;
  child.on("error", (error) => (failure = error.message));
  child.on("close", (code, signal) => {
    running.delete(name);
    if (leaving) leave();
    else process.send({ name, how: failure ?? signal ?? "exit code " + code }, () => {});
  });
});
for (const event of ["disconnect", "SIGINT", "SIGTERM", "SIGHUP"]) process.on(event, leave);
if (!process.connected) leave();
`;

const QUOTED_LOG_LINES = 12;

/** Runs programs that never outlive this process, in a temporary folder that goes with them. */
export class Supervisor {
  readonly folder = mkdtempSync(join(tmpdir(), "deploywright-"));
  private readonly child: ChildProcess;
  private readonly exited: Promise<void>;
  private readonly running = new Map<string, { ended: Promise<void>; onEnd: () => void }>();
  private readonly endings = new Map<string, string>();

  constructor() {
    // In a group of its own, so that a signal to ours leaves it alive to clean up.
    this.child = spawn(process.execPath, ["-e", SCRIPT, this.folder], {
      detached: true,
      env: { ...process.env, NODE_OPTIONS: "" },
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.child.on("message", ({ name, how }: { name: string; how: string }) => this.ended(name, how));
    this.exited = new Promise((resolve) => {
      const onExit = (): void => {
        if (this.child.signalCode) this.killOrphans();
        for (const name of this.running.keys()) this.ended(name, "its supervisor ended");
        resolve();
      };
      this.child.on("exit", onExit).on("error", onExit);
    });
    this.child.unref();
    this.child.channel?.unref();
  }

  /** Starts a program, unless it runs already. It gets only `env`, since etcd takes flags from ETCD_ variables. */
  start(name: string, file: string, args: readonly string[], env: Record<string, string> = {}): void {
    if (!this.child.connected) throw new Error(`cannot start ${name} after stop()`);
    if (this.running.has(name)) return;
    let onEnd = (): void => {};
    const ended = new Promise<void>((resolve) => (onEnd = resolve));
    this.running.set(name, { ended, onEnd });
    this.endings.delete(name);
    this.child.send({ name, file, args, env: { PATH: process.env.PATH, ...env } });
  }

  /** Kills a program as a crash would, and waits until it is gone. */
  async kill(name: string): Promise<void> {
    const program = this.running.get(name);
    if (!program || !this.child.connected) return;
    this.child.send({ name, signal: "SIGKILL" });
    this.child.channel?.ref();
    await program.ended;
    this.child.channel?.unref();
  }

  /** How a program ended, with the end of its log; undefined if none has. */
  failure(): string | undefined {
    for (const [name, how] of this.endings) return `${name} ended (${how}). ${this.logOf(name)}`;
    return undefined;
  }

  logOf(name: string): string {
    try {
      const lines = readFileSync(join(this.folder, `${name}.log`), "utf8")
        .trimEnd()
        .split("\n");
      return `The log of ${name} ends: ${lines.slice(-QUOTED_LOG_LINES).join(" | ")}`;
    } catch {
      return `${name} left no log.`;
    }
  }

  async stop(): Promise<void> {
    this.child.ref();
    if (this.child.connected) this.child.disconnect();
    await this.exited;
  }

  private ended(name: string, how: string): void {
    this.endings.set(name, how);
    this.running.get(name)?.onEnd();
    this.running.delete(name);
  }

  private killOrphans(): void {
    try {
      if (this.child.pid) process.kill(-this.child.pid, "SIGKILL");
    } catch {
      // The group is empty.
    }
  }
}
