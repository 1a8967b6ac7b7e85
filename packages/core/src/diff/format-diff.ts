import {
  DeploywrightError,
  describeRef,
  formatPath,
  getIn,
  HIDDEN,
  isObject,
  type ObjectInput,
  printable,
  type Ref,
  refOf,
} from "@deploywright/model";
import type { ObjectOutcome, SetOutcome } from "../object-set/outcome.js";
import { headingOf } from "../plan/format.js";
import type { Change, Report } from "../plan/report.js";
import { hunksBetween, type MarkedLine } from "./hunks.js";
import { createRenderer, type Place, wrap } from "./lines.js";

/** Options of {@link formatDiff}. */
export type DiffOptions = {
  /** Use ANSI colours. Default `false`. */
  readonly color?: boolean | undefined;
};

const COLORS = { heading: 1, path: 36, "-": 31, "+": 32, " ": undefined, note: 33, error: 31 } as const;
const DEEPEST_INDENT = 40;
const PATH_HEAD = 40;
const PATH_TAIL = 120;

type Row = { readonly style: keyof typeof COLORS; readonly lead: string; readonly text: string };

/**
 * What a plan, a reconcile or a whole set changes, as text for people: under each object and path, the changed lines
 * with a few around them. Of a set it leaves out the objects that need nothing, and ends with a count.
 *
 * Guarantees: it shows only what the report holds, so a Secret's values stay hidden; no line is longer than 200
 * characters, as a long one is continued after a backslash; and users' text cannot steer a terminal.
 *
 * @example
 * console.log(formatDiff(await reconcileAll(client, objects, { dryRun: true }), { color: process.stdout.isTTY }));
 */
export function formatDiff(
  subject: Report | SetOutcome<Report> | ObjectOutcome<Report>,
  { color = false }: DiffOptions = {},
): string {
  const given: unknown = subject;
  let rows: Row[];
  if (isObject(given) && Array.isArray(given.results)) rows = setRows(subject as SetOutcome<Report>);
  else if (isObject(given) && (Array.isArray(given.changes) || (given.ref && given.error))) {
    const object = given.object ?? given.body ?? given.target;
    const named = getIn(object, ["metadata"]) ? refOf(object as ObjectInput) : object;
    rows = objectRows({ ref: named, ...subject } as ObjectOutcome<Report>);
  } else {
    const message =
      "formatDiff takes a report or a set's result. Pass the result of plan or planAll through unwrap first.";
    throw new DeploywrightError("Invalid", message);
  }
  const paint = (code: number | undefined, line: string): string =>
    color && code && line ? `\u001b[${code}m${line}\u001b[0m` : line;
  return rows
    .flatMap(({ style, lead, text }) =>
      (text.length + lead.length > 200 ? wrap(text) : [text]).map((piece) => paint(COLORS[style], lead + piece)),
    )
    .join("\n");
}

const note = (lead: string, text: string): Row => ({ style: "note", lead, text: printable(text) });

function setRows({ results, pruned, warnings }: SetOutcome<Report>): Row[] {
  const counts = new Map<string, number>();
  const sections = [...results, ...pruned].flatMap((outcome): Row[][] => {
    const isSkipped = (outcome.error as DeploywrightError | undefined)?.reason === "Skipped";
    const label = isSkipped
      ? "skipped"
      : outcome.error
        ? "failed"
        : outcome.action === "none"
          ? "unchanged"
          : outcome.action;
    counts.set(label, (counts.get(label) ?? 0) + 1);
    const hasNews = outcome.error ? !isSkipped : outcome.action !== "none" || outcome.warnings.length > 0;
    return hasNews ? [objectRows(outcome)] : [];
  });
  const isQuiet = [...counts.keys()].every((label) => label === "unchanged");
  const summary = isQuiet ? "no changes" : [...counts].map(([label, count]) => `${label}: ${count}`).join(", ");
  const gap: Row = { style: " ", lead: "", text: "" };
  return [
    ...sections.flatMap((rows) => [...rows, gap]),
    ...warnings.map((warning) => note("! ", warning)),
    { style: "heading", lead: "", text: summary },
  ];
}

function objectRows(outcome: ObjectOutcome<Report>): Row[] {
  const ref = outcome.ref as Ref | undefined;
  const heading = (text: string): Row => ({
    style: "heading",
    lead: "",
    text: ref ? `${describeRef(ref)}: ${text}` : text,
  });
  if (outcome.error) return [heading("failed"), { style: "error", lead: "! ", text: printable(outcome.error.message) }];

  const rows = [heading(headingOf(outcome))];
  let shownPath: string | undefined;
  for (const { path, lines, isWhole } of outcome.changes.flatMap(hunksOf)) {
    // The entries of one map that change stand under one path.
    if (path !== shownPath || !isWhole)
      rows.push({ style: "path", lead: "@@ ", text: shortened(printable(path || ".")) });
    shownPath = isWhole ? path : undefined;
    const margin = lines.reduce((least, { indent }) => Math.min(least, indent), Infinity);
    for (const { mark, indent, text } of lines) {
      rows.push({ style: mark, lead: `${mark} ${" ".repeat(Math.min(indent - margin, DEEPEST_INDENT))}`, text });
    }
  }
  return [
    ...rows,
    ...outcome.overridden.map((path) => note("= ", `${path}: rewritten or dropped by the cluster`)),
    ...outcome.warnings.map((warning) => note("! ", warning)),
  ];
}

/** A path deep in a schema is told by its two ends. */
const shortened = (path: string): string =>
  path.length > PATH_HEAD + PATH_TAIL ? `${path.slice(0, PATH_HEAD)}…${path.slice(-PATH_TAIL)}` : path;

/** `isWhole`: no line of the value is left out. */
type Hunk = { readonly path: string; readonly lines: readonly MarkedLine[]; readonly isWhole: boolean };

function hunksOf({ path, before, after }: Change): Hunk[] {
  const { parent, key } = splitPath(path);
  const render = createRenderer();
  const linesOf = (value: unknown) =>
    value === undefined ? [] : render(key === undefined ? [value] : { [key]: value });
  const old = linesOf(before);
  const fresh = linesOf(after);
  const hunks = hunksBetween(old, fresh);
  if (hunks.length === 0) {
    // What differs is hidden on both sides.
    const hidden = old.filter(({ text }) => text.includes(HIDDEN));
    const lines = (["-", "+"] as const).flatMap((mark) =>
      (hidden.length > 0 ? hidden : old).map((line) => ({ ...line, mark })),
    );
    return [{ path: old.length > 1 ? path : parent, lines, isWhole: true }];
  }
  return hunks.map((lines) => {
    const count = (skipped: string): number => lines.filter(({ mark }) => mark !== skipped).length;
    if (count("+") === old.length && count("-") === fresh.length) return { path: parent, lines, isWhole: true };
    const { place } = lines.find(({ mark }) => mark !== " ")!;
    return { path: place.parent ? pathBelow(path, place) : parent, lines, isWhole: false };
  });
}

const LAST_STEP = /(?:(?:^|\.)([^.[\]"]+)|\[("(?:[^"\\]|\\.)*")\]|\[(?:[^[\]"]|"(?:[^"\\]|\\.)*")*\])$/;

/** A path as that of its parent, and its key in it. A list item has no key. */
function splitPath(path: string): { parent: string; key: string | undefined } {
  const match = LAST_STEP.exec(path);
  if (match === null) return { parent: "", key: path };
  const [, plain, quoted] = match;
  return { parent: path.slice(0, match.index), key: quoted === undefined ? plain : (JSON.parse(quoted) as string) };
}

/** The path of a place in the value at `path`, whose own first step is the last of `path`. */
function pathBelow(path: string, place: Place): string {
  const steps: (string | number)[] = [];
  for (let at = place; at.parent?.parent; at = at.parent) steps.unshift(at.step!);
  return path + formatPath(["_", ...steps]).slice(1);
}
