import { DeploywrightError, describeRef, printable, type Ref } from "@deploywright/model";
import { isUnknownFieldWarning } from "../plan/intent.js";
import type { Report } from "../plan/report.js";

const UNKNOWN_FIELD = /^unknown field "(.*)"$/;

/**
 * A report with the server's warnings in place of our guesses at unknown fields. Throws for a field that the server
 * would drop. Where the server could not be asked, `warnings` is undefined, and our guesses stand in.
 */
export function withServerWarnings<T extends Report>(report: T, ref: Ref, warnings: readonly string[] | undefined): T {
  const fields = warnings?.flatMap((warning) => UNKNOWN_FIELD.exec(warning)?.[1] ?? []) ?? [];
  const problems =
    warnings === undefined
      ? report.warnings.filter(isUnknownFieldWarning)
      : fields.map((field) => `unknown field "${field}"`);
  if (problems.length > 0) {
    const causes = fields.map((field) => ({ field, reason: "FieldValueInvalid", message: "unknown field" }));
    const message = `${describeRef(ref)}: ${problems.join(", ")}${fields.length > 0 ? ". The server would drop it: check its spelling, or remove it." : ""}`;
    throw new DeploywrightError("Invalid", message, { field: fields[0], causes });
  }
  const ours = report.warnings.filter((warning) => !isUnknownFieldWarning(warning));
  return { ...report, warnings: [...new Set([...ours, ...(warnings ?? []).map(printable)])] };
}
