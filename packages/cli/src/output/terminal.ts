import { printable } from "@deploywright/model";

const COLORS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 } as const;

export type Color = keyof typeof COLORS;

export type Stream = {
  write(text: string): unknown;
  readonly isTTY?: boolean;
  readonly columns?: number;
  readonly rows?: number;
  on?(event: "error", listener: () => void): unknown;
};

type Variables = { readonly NO_COLOR?: string; readonly FORCE_COLOR?: string; readonly TERM?: string };

/** Results go to standard output, and all else to standard error. A terminal also has a status, below its last line. */
export class Terminal {
  /** Whether a status is shown. It would garble a pager that reads standard output. */
  readonly isLive: boolean;
  private status: readonly string[] = [];

  constructor(
    private readonly stdout: Stream,
    private readonly stderr: Stream,
    private readonly variables: Variables = {},
  ) {
    this.isLive = stdout.isTTY === true && stderr.isTTY === true && variables.TERM !== "dumb";
    // A reader that goes away, as `head` does, must not stop an apply halfway.
    for (const stream of [stdout, stderr]) stream.on?.("error", () => {});
  }

  get hasColor(): boolean {
    return this.wantsColor(this.stdout);
  }

  /** Lines that are safe as they are: our own, or those of `formatDiff`. */
  print(text: string): void {
    this.write(this.stdout, text);
  }

  /** One line of results. Other people's text in it cannot add a line or steer the terminal. */
  line(text: string, color?: Color): void {
    this.write(this.stdout, this.paint(this.stdout, text, color));
  }

  json(value: unknown): void {
    this.print(JSON.stringify(value, undefined, 2).split("\n").map(printable).join("\n"));
  }

  note(text: string, color?: Color): void {
    this.write(this.stderr, this.paint(this.stderr, text, color));
  }

  warning(text: string): void {
    this.note(`warning: ${text}`, "yellow");
  }

  error(text: string): void {
    this.note(`error: ${text}`, "red");
  }

  /** Replaces the status. Away from a terminal it does nothing. */
  showStatus(lines: readonly string[]): void {
    if (!this.isLive || lines.length + this.status.length === 0) return;
    const erase = this.eraser();
    this.status = lines.slice(0, Math.max(1, (this.stderr.rows || Infinity) - 1));
    this.stderr.write(erase + this.drawnStatus());
  }

  private write(stream: Stream, text: string): void {
    if (this.status.length > 0) this.stderr.write(this.eraser());
    stream.write(`${text}\n`);
    if (this.status.length > 0) this.stderr.write(this.drawnStatus());
  }

  private eraser(): string {
    return this.status.length === 0 ? "" : `\r\u001b[${this.status.length}A\u001b[J`;
  }

  /** With wrapping off, so that each line takes one row however wide its characters are. */
  private drawnStatus(): string {
    const width = (this.stderr.columns || Infinity) - 1;
    const cut = (line: string): string => (line.length > width ? `${line.slice(0, width - 1)}…` : line);
    const rows = this.status.map((line, at) => `${this.paint(this.stderr, cut(line), at === 0 ? "bold" : "dim")}\n`);
    return rows.length === 0 ? "" : `\u001b[?7l${rows.join("")}\u001b[?7h`;
  }

  private paint(stream: Stream, text: string, color: Color | undefined): string {
    return color && this.wantsColor(stream) ? `\u001b[${COLORS[color]}m${printable(text)}\u001b[0m` : printable(text);
  }

  private wantsColor(stream: Stream): boolean {
    const { NO_COLOR, FORCE_COLOR, TERM } = this.variables;
    if (NO_COLOR) return false;
    return FORCE_COLOR ? !["0", "false"].includes(FORCE_COLOR) : stream.isTTY === true && TERM !== "dumb";
  }
}
