import type { OptionChecker } from "@deploywright/model";
import { ALL_FAULTS, isFault } from "../calls/call.js";
import type { CheckOptions } from "./scenario.js";

export function checkOptions(check: OptionChecker, options: CheckOptions): void {
  const refuse = (field: string, problem: string): never => {
    throw check.error(field, `${problem}.`);
  };
  const { invariant, steps = [], ignore = [], faults = [], replay = [], horizonMs, maxPairs, maxPasses } = options;
  if (invariant !== undefined && typeof invariant !== "function") refuse("invariant", "must be a function");
  if (!Array.isArray(steps) || steps.some((step) => typeof step !== "function"))
    refuse("steps", "must be a list of functions");
  if (!Array.isArray(faults) || !faults.every(isFault))
    refuse("faults", `must be a list of some of ${ALL_FAULTS.join(", ")}`);
  if (!Array.isArray(replay) || !replay.every((planned) => isFault(planned?.fault) && Number.isInteger(planned.call))) {
    refuse("replay", "must be a failure's faults: a list of { call, fault }");
  }
  if (!Array.isArray(ignore) || !ignore.every((rule) => typeof (rule?.kind ?? rule) === "string")) {
    refuse("ignore", "must be a list of paths, or of { kind, name?, path? }");
  }
  if (horizonMs === Infinity) refuse("horizonMs", "must be finite, or a controller that polls would never rest");
  check.atLeast(0, { horizonMs, maxPairs });
  check.atLeast(1, { maxPasses });
}
