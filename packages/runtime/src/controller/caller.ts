import type { Catalog, Ref } from "@deploywright/model";
import { type Clock, withEither } from "@deploywright/operations";
import type { Reflector } from "../watch/reflector.js";
import type { Attempt } from "./attempt.js";
import type { FieldManagers } from "./field-managers.js";
import type { ControllerOptions } from "./options.js";
import type { OwnWrites } from "./own-writes.js";

/** A kind, and maybe a namespace. */
export type Subject = Omit<Ref, "name">;

/** What a running controller lends to the clients of its reconciles. */
export type ClientHost = {
  readonly client: ControllerOptions["client"];
  readonly clock: Clock;
  readonly catalog: Catalog | undefined;
  readonly managers: FieldManagers;
  readonly ownWrites: OwnWrites;
  /** The subject without its namespace, if it is of a watched kind that has none. */
  scoped<S extends Subject>(subject: S): S;
  /** The synced reflectors that can answer for the subject, with whole objects. */
  readableFor(subject: Subject): Reflector[];
  /** The declared reflectors of the subject's kind. */
  declaredFor(subject: Subject): Reflector[];
  /** Wakes the attempt's object when the source changes. Resolves once that is in place. */
  followSource(source: Ref, attempt: Attempt): Promise<void> | undefined;
  claimFinalizer(this: void, finalizer: string): string | undefined;
  onWarnings(this: void, ref: Ref, warnings: readonly string[]): void;
};

/** Who makes a call: one attempt of a running controller. */
export type Caller = { readonly host: ClientHost; readonly attempt: Attempt };

/** Makes one call to the host. Once the attempt is cut off, a call in flight is aborted and a new one refused. */
export async function send<O extends { signal?: AbortSignal }, R>(
  { attempt }: Caller,
  options: O,
  call: (options: O) => Promise<R>,
): Promise<R> {
  attempt.check();
  options.signal?.throwIfAborted();
  const cutOff = attempt.cutOff.signal;
  try {
    if (options.signal === undefined) return await call({ ...options, signal: cutOff });
    return await withEither(options.signal, cutOff, (signal) => call({ ...options, signal }));
  } catch (error) {
    attempt.noteError(error);
    throw error;
  }
}
