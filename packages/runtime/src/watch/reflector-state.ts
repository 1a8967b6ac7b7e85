import { DeploywrightError, hasReason } from "@deploywright/model";
import type { WatchHealth } from "@deploywright/operations";
import { exponentialDelay } from "../queue/backoff.js";

/** Why a reflector is out of touch. A `refused` one needs a person; a `fatal` one has never worked. */
export type Outage = { readonly cause: unknown; readonly refused: boolean; readonly fatal: boolean };

/** What the host has said of an open watch. A host without a network says nothing. */
type Word = "nothing" | "connecting" | "following";

type Phase =
  | { readonly name: "listing"; readonly since: number }
  | { readonly name: "watching"; readonly since: number; readonly word: Word; readonly interruptions: number }
  | { readonly name: "waiting"; readonly next: "listing" | "watching" };

/** Where a reflector stands. */
export type ReflectorState = {
  readonly phase: Phase;
  /** `listed`: the cache has its first list. `proven`: a watch has worked too. `missing`: the kind is not installed. */
  readonly progress: "new" | "listed" | "proven" | "missing";
  /** Tries in a row that came to nothing, and how many of the latest were refused. */
  readonly failures: number;
  readonly refusals: number;
  /** It lasts until a watch is seen to work. A list alone does not end it. */
  readonly outage: Outage | undefined;
};

/** What can happen to a reflector. `doubted`: something shows that the cache may be wrong. */
export type ReflectorEvent =
  | { readonly type: "listed" | "delivered" | "ended" | "waited" | "doubted" }
  | { readonly type: "health"; readonly health: WatchHealth }
  | { readonly type: "failed"; readonly error: unknown; readonly optional: boolean };

const RECONNECT = { baseDelayMs: 200, maxDelayMs: 15_000 };
const LOOK_FOR_KIND = { baseDelayMs: 200, maxDelayMs: 5_000 };
/** A watch that has been open for this long was accepted, even if it had nothing to say. */
const ACCEPTED_AFTER_MS = 5_000;
/** The cache stands still during a list, so one that takes this long is an outage. */
const SLOW_LIST_MS = 45_000;
/** A new CRD or role takes a moment to be served, so the first refusals are not final. */
const REFUSALS_TO_GIVE_UP = 5;
/** A watch that ends or expires is routine, until it has done so this often with nothing between. */
const ROUTINE_ENDINGS = 2;
/**
 * After this many failures in a row the server was away, and may be back with other data under the same versions.
 * Only a list can tell.
 */
const FAILURES_TO_RELIST = 2;

export function initialState(now: number): ReflectorState {
  return { phase: { name: "listing", since: now }, progress: "new", failures: 0, refusals: 0, outage: undefined };
}

/** The state after an event. */
export function step(state: ReflectorState, event: ReflectorEvent, now: number): ReflectorState {
  const { phase, progress } = state;
  switch (event.type) {
    case "listed":
      if (progress === "missing") return { ...recovered(state), phase: watching(now) };
      return { ...state, phase: watching(now), progress: progress === "new" ? "listed" : progress };
    case "waited":
      if (phase.name !== "waiting") return state;
      return { ...state, phase: phase.next === "listing" ? { name: "listing", since: now } : watching(now) };
    case "delivered":
      return isSteady(state) ? state : afterProof({ ...state, failures: 0, refusals: 0 });
    case "health":
      return afterHealth(state, event.health);
    case "doubted":
      return phase.name === "listing" ? state : waiting(state, "listing");
    case "ended":
      return afterEnd(credited(state, now));
    case "failed":
      return afterFailure(credited(state, now), event.error, event.optional);
  }
}

/** Why the cache does not follow the server now, if it does not. */
export function outageOf(state: ReflectorState, now: number): Outage | undefined {
  const { phase, outage } = credited(state, now);
  const isStalled = state.progress !== "new" && phase.name === "listing" && now - phase.since >= SLOW_LIST_MS;
  return outage ?? (isStalled ? passing(new Error("the list is taking too long")) : undefined);
}

/** The longest wait before the next try. */
export function delayOf({ failures, outage, progress }: ReflectorState): number {
  if (progress === "missing") return exponentialDelay(failures, LOOK_FOR_KIND);
  return failures <= 1 && outage === undefined ? 0 : exponentialDelay(failures, RECONNECT);
}

/** Whether more proof would change nothing, as with nearly every event. */
function isSteady({ phase, progress, failures, outage }: ReflectorState): boolean {
  const isClean = progress === "proven" && failures === 0 && outage === undefined;
  return isClean && phase.name === "watching" && phase.word !== "connecting";
}

function afterHealth(state: ReflectorState, health: WatchHealth): ReflectorState {
  const { phase } = state;
  if (phase.name !== "watching") return state;
  if (health.state === "following") return afterProof(state);
  if (health.state !== "interrupted") return { ...state, phase: { ...phase, word: "connecting" } };
  // A server that sheds load was not away, and is not helped by a list.
  const interruptions = phase.interruptions + (hasReason(health.error, "TooManyRequests") ? 0 : 1);
  const word = phase.word === "nothing" ? "connecting" : phase.word;
  return { ...state, phase: { ...phase, word, interruptions }, outage: passing(health.error) };
}

function afterProof(state: ReflectorState): ReflectorState {
  const { phase } = state;
  if (phase.name !== "watching") return state;
  if (phase.interruptions >= FAILURES_TO_RELIST) return waiting(state, "listing");
  const word = phase.word === "nothing" ? "nothing" : "following";
  return { ...state, phase: { ...phase, word, interruptions: 0 }, progress: "proven", outage: undefined };
}

function afterEnd(state: ReflectorState): ReflectorState {
  if (state.failures < ROUTINE_ENDINGS) return waiting(state, "watching");
  return { ...waiting(state, "watching"), outage: passing(new Error("each watch ends at once")) };
}

function afterFailure(state: ReflectorState, error: unknown, optional: boolean): ReflectorState {
  const { phase, failures } = state;
  const isUnknown = hasReason(error, "NotFound", "UnknownKind");
  if (optional && isUnknown)
    return { ...waiting(state, "listing"), progress: "missing", refusals: 0, outage: undefined };
  const isExpired = hasReason(error, "Expired", "Gone");
  if (isExpired && failures < ROUTINE_ENDINGS) return waiting(state, "listing");

  const known = error instanceof DeploywrightError ? error : undefined;
  const hopeless = known?.retryable === false && !isExpired;
  const refused = hopeless || isUnknown || hasReason(error, "Unauthorized", "Forbidden");
  const refusals = refused ? state.refusals + 1 : 0;
  // An open watch that breaks for any other reason was not turned away, and a restarting server refuses for a while.
  const progress = state.progress === "listed" && !refused ? "proven" : state.progress;
  const fatal = (progress === "new" || progress === "listed") && (hopeless || refusals >= REFUSALS_TO_GIVE_UP);
  // A server that was restored from a backup is behind the version that we ask for.
  const isBehind = known?.code === 410 || /too large resource version/i.test(known?.message ?? "");
  const wasAway = phase.name === "watching" && failures + phase.interruptions + 1 >= FAILURES_TO_RELIST;
  const mustList = phase.name !== "watching" || hopeless || isUnknown || isBehind || wasAway;
  const outage = { cause: error, refused, fatal };
  return { ...waiting(state, mustList ? "listing" : "watching"), progress, refusals, outage };
}

/** The state, counting in that a watch has lasted. Time is proof only where the host gives no other. */
function credited(state: ReflectorState, now: number): ReflectorState {
  const { phase } = state;
  if (phase.name !== "watching" || phase.word === "connecting" || now - phase.since < ACCEPTED_AFTER_MS) return state;
  return phase.word === "nothing" ? recovered(state) : { ...recovered(state), outage: state.outage };
}

function recovered({ phase }: ReflectorState): ReflectorState {
  return { phase, progress: "proven", failures: 0, refusals: 0, outage: undefined };
}

function waiting(state: ReflectorState, next: "listing" | "watching"): ReflectorState {
  return { ...state, phase: { name: "waiting", next }, failures: state.failures + 1 };
}

const watching = (since: number): Phase => ({ name: "watching", since, word: "nothing", interruptions: 0 });
const passing = (cause: unknown): Outage => ({ cause, refused: false, fatal: false });
