// The server's cron syntax. Libraries read other dialects, with 7 for Sunday, seconds, or L for the last day.
import { quote } from "../../error/printable.js";

type CronField = { readonly name: string; readonly least: number; readonly most: number; readonly words?: string };

const FIELDS: readonly CronField[] = [
  { name: "minute", least: 0, most: 59 },
  { name: "hour", least: 0, most: 23 },
  { name: "day of the month", least: 1, most: 31 },
  { name: "month", least: 1, most: 12, words: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { name: "day of the week", least: 0, most: 6, words: "sun mon tue wed thu fri sat" },
];
const NAMED = /^@(?:(?:yearly|annually|monthly|weekly|daily|midnight|hourly)$|every )/;

export function scheduleProblem(schedule: string): string | undefined {
  if (schedule.includes("TZ")) return "may not name a time zone. Use spec.timeZone";
  if (NAMED.test(schedule)) return undefined;
  const parts = schedule.trim().split(/\s+/);
  if (parts.length !== FIELDS.length) return "must be five cron fields, or a name such as @hourly";
  for (const [index, field] of FIELDS.entries()) {
    const wrong = parts[index]!.split(",").find((range) => range !== "" && !isRange(range, field));
    if (wrong) return `must have its ${field.name} from ${field.least} to ${field.most}, not ${quote(wrong)}`;
  }
  return undefined;
}

/** `5`, `1-5` or `*`, each perhaps with a step. */
function isRange(text: string, field: CronField): boolean {
  const [span = "", step = "1", ...moreSteps] = text.split("/");
  if (moreSteps.length > 0 || !(numberOf(step) > 0)) return false;
  const [first = "", last = first, ...moreEnds] = span.split("-");
  if (first === "*" || first === "?") return true;
  const start = valueOf(first, field);
  const end = valueOf(last, field);
  return moreEnds.length === 0 && field.least <= start && start <= end && end <= field.most;
}

function valueOf(text: string, { least, words }: CronField): number {
  const index = words?.split(" ").indexOf(text.toLowerCase()) ?? -1;
  return index === -1 ? numberOf(text) : least + index;
}

const numberOf = (text: string): number => (/^\+?\d+$/.test(text) ? Number(text) : NaN);
