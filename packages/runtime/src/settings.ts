import { DeploywrightError } from "@deploywright/model";
import { type Clock, clockOf } from "@deploywright/operations";

/** The clock to wait by: the one given, else the client's `clock` property, else the system's. */
export function clockFor(options: { readonly clock?: Clock | undefined; readonly client?: object }): Clock {
  return options.clock ?? clockOf(options.client ?? {});
}

/** Throws if one of the settings is given, and is not a number of at least `least`. */
export function assertAtLeast(user: string, least: number, settings: Record<string, number | undefined>): void {
  for (const [field, value] of Object.entries(settings)) {
    if (value === undefined || (typeof value === "number" && value >= least)) continue;
    const message = `${user}: ${field} is ${String(value)}, but must be a number of at least ${least}.`;
    throw new DeploywrightError("BadRequest", message, { field });
  }
}

/** Throws unless the setting is a string with something in it. */
export function assertText(user: string, field: string, value: unknown): asserts value is string {
  if (typeof value === "string" && value !== "") return;
  throw new DeploywrightError("BadRequest", `${user}: ${field} must be a string that is not empty.`, { field });
}

/** The error for a second `run` while the first has not ended. */
export function alreadyRunning(user: string): DeploywrightError {
  return new DeploywrightError("BadRequest", `${user} is already running. Abort that run and await it first.`);
}
