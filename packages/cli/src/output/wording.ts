import { describeInput, type ObjectInput } from "@deploywright/model";

/** The library's advice names its options. Here they are flags. wording.test.ts provokes each from the library. */
const AS_FLAGS: readonly [RegExp, string][] = [
  [/onImmutable: "recreate"/g, "--recreate"],
  [/takeOver: \["(\w+)"\]/g, "--take-over $1"],
  [/wait: true/g, "--wait"],
  [/or pass onMissingSource: "empty"/g, "or mark the reference optional"],
  [/\.? To refuse that, pass adopt: false/g, ""],
  [/^The option (set|namespace)\b/, "--$1"],
  [/^There is no set \S+$/, "$&. See deploywright list -A."],
  [/the context option/, "--context"],
  [/(Gave up waiting after \d+)000 ms/g, "$1 s"],
];

export const inFlags = (message: string): string =>
  AS_FLAGS.reduce((text, [option, flag]) => text.replace(option, flag), message);

export const messageOf = (error: unknown): string => inFlags(error instanceof Error ? error.message : String(error));

export const errorsOf = (error: unknown): string[] =>
  error instanceof AggregateError && error.errors.length > 0 ? error.errors.map(messageOf) : [messageOf(error)];

/** The library starts a message with the object as it was given. Here the object has been named already. */
export function withoutSubject(message: string, object: ObjectInput): string {
  const subject = `${describeInput(object)}: `;
  return message.startsWith(subject) ? message.slice(subject.length) : message;
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Rows in columns, as kubectl prints them. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, at) => rows.reduce((most, row) => Math.max(most, row[at]!.length), 0));
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at]!))
      .join("   ")
      .trimEnd(),
  );
}
