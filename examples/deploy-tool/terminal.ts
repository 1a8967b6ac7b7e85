const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 } as const;

export type Colour = keyof typeof COLOURS;

export type Terminal = {
  /** Writes one line to standard output. */
  print(line: string, colour?: Colour): void;
  /** Writes one line to standard error. */
  complain(line: string): void;
};

type Stream = { write(text: string): unknown; isTTY?: boolean; on?(event: "error", listener: () => void): unknown };

export function terminalOf(stdout: Stream, stderr: Stream, env: { NO_COLOR?: string; TERM?: string }): Terminal {
  // A reader that goes away, as `head` does, must not stop an apply halfway.
  stdout.on?.("error", () => {});
  const write = (stream: Stream, line: string, colour?: Colour): void => {
    // Event messages and annotations are other people's text.
    const text = line.replace(/\p{Cc}/gu, (control) =>
      JSON.stringify(control)
        .slice(1, -1)
        .replace(/\p{Cc}/u, "?"),
    );
    const coloured = colour && stream.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
    stream.write(coloured ? `\u001b[${COLOURS[colour]}m${text}\u001b[0m\n` : `${text}\n`);
  };
  return { print: (line, colour) => write(stdout, line, colour), complain: (line) => write(stderr, line, "red") };
}
