import { describeRef } from "@deploywright/model";
import type { ReadinessListener } from "@deploywright/operations";
import type { Terminal } from "./terminal.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const MOST_SHOWN = 8;

/** What is under way: a status that is redrawn on a terminal, and a line for each change of readiness elsewhere. */
export class Progress {
  private readonly pending = new Map<string, string>();
  private readonly started = Date.now();
  private readonly timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly terminal: Terminal,
    private heading: string,
  ) {
    this.timer = terminal.isLive ? setInterval(() => this.draw(), FRAME_MS).unref() : undefined;
  }

  /** Runs `work` with a progress that ends with it. */
  static async during<T>(terminal: Terminal, heading: string, work: (progress: Progress) => Promise<T>): Promise<T> {
    const progress = new Progress(terminal, heading);
    try {
      return await work(progress);
    } finally {
      clearInterval(progress.timer);
      terminal.showStatus([]);
    }
  }

  say(heading: string): void {
    this.heading = heading;
  }

  readonly onReadiness: ReadinessListener = ({ ref, state, message }, { ready, total }) => {
    const key = `${ref.apiVersion} ${describeRef(ref)}`;
    const wasPending = this.pending.has(key);
    this.heading = `Waiting: ${ready} of ${total} done`;
    if (state === "ready" || state === "failed") this.pending.delete(key);
    else this.pending.set(key, message);
    // A failure is reported as an error, and most objects are ready as soon as they exist.
    if (state === "ready" && wasPending) this.terminal.note(message, "green");
    else if (this.pending.has(key) && !this.terminal.isLive) this.terminal.note(message);
  };

  private draw(): void {
    const elapsed = Date.now() - this.started;
    const frame = FRAMES[Math.floor(elapsed / FRAME_MS) % FRAMES.length];
    const shown = [...this.pending.values()].slice(0, MOST_SHOWN);
    if (this.pending.size > MOST_SHOWN) shown.push(`and ${this.pending.size - MOST_SHOWN} more`);
    const heading = `${frame} ${this.heading} (${Math.floor(elapsed / 1000)} s)`;
    this.terminal.showStatus([heading, ...shown.map((line) => `  ${line}`)]);
  }
}
