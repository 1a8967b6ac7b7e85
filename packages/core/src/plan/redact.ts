import { formatPath, HIDDEN, isObject, type Path } from "@deploywright/model";
import type { Difference } from "./diff.js";
import type { Change } from "./report.js";

const OPEN_IN_A_SECRET = ["metadata", "type", "immutable"];
/** kubectl keeps a whole copy of the manifest there. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const CREDENTIAL_NAME = /PASS|PWD|SECRET|TOKEN|CREDENTIAL|(?:API|ACCESS|PRIVATE|_)KEY|DSN/i;
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,200}:)[^\s/@]{1,500}@/g;

/** A difference as it may be logged: without a Secret's values, and without what looks like a credential. */
export function toChange({ path, before, after }: Difference, confidential: boolean): Change {
  const hideAll = confidential && holdsSecretValue(path);
  const show = (value: unknown): unknown =>
    hideAll || holdsCredential(path) ? HIDDEN : redact(value, path.slice(-2).includes("env"));
  const change: Change = { path: formatPath(path) };
  if (before !== undefined) change.before = show(before);
  if (after !== undefined) change.after = show(after);
  return change;
}

/** Of a path in a Secret. Several tools keep a copy of the manifest in an annotation. */
export function holdsSecretValue(path: Path): boolean {
  return !OPEN_IN_A_SECRET.includes(path[0] as string) || path[1] === "annotations";
}

function holdsCredential(path: Path): boolean {
  const item = path.at(-2);
  const field = path.at(-1);
  return (
    field === LAST_APPLIED ||
    (path.at(-3) === "env" && field === "value" && typeof item === "object" && CREDENTIAL_NAME.test(item.id))
  );
}

function redact(value: unknown, inEnv: boolean): unknown {
  if (typeof value === "string") return value.replace(URL_PASSWORD, `$1${HIDDEN}@`);
  if (Array.isArray(value)) return value.map((item) => redact(item, inEnv));
  if (!isObject(value)) return value;
  const isCredential = inEnv && typeof value.name === "string" && CREDENTIAL_NAME.test(value.name);
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => [
      key,
      isCredential && key === "value" ? HIDDEN : redact(part, key === "env"),
    ]),
  );
}
