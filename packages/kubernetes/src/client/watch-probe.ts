import { DeploywrightError, getIn, hasReason, parseJson, type Query } from "@deploywright/model";
import { describeTarget, type WatchEvent } from "@deploywright/operations";
import { type Call, readLines, type Silence, TransportError } from "@deploywright/transport";
import type { Api } from "./api.js";
import { collectionPath, queryString } from "./paths.js";
import { openWatch, parseEvent } from "./watch-request.js";

/** A request that has said nothing is probed this soon, as its headers prove nothing. */
const FIRST_SILENCE_MS = 1000;
const PROBE_LIMIT_MS = 10_000;
const SHORTEST_EMPTY_WATCH_MS = 500;
const DECIMAL = /^\d+$/;

type Settings = { resumeFrom: string; timeoutSeconds: number; stallMs: number; onQuiet(): void };

/**
 * Tells whether one silent watch request is quiet or stalled, by a second watch that lasts a second. Dialling again
 * would not do: Events get no bookmarks, so only a request that stays open outlives a compaction.
 */
export class WatchProbe implements Silence {
  foundMissedEvent = false;
  private readonly openedAt: number;
  private hasProof = false;
  private getsBookmarks = false;
  /** The version of the last event. */
  private heardAt: string;
  /** The server's version at the last probe, where the next one starts. */
  private probedAt: string;
  /** Where the last probe started. */
  private quietThrough: string;

  constructor(
    private readonly api: Api,
    private readonly query: Query,
    private readonly settings: Settings,
  ) {
    this.openedAt = api.connection.calls.clock.now();
    this.heardAt = this.probedAt = this.quietThrough = settings.resumeFrom;
  }

  limitMs(): number {
    return Math.min(this.settings.stallMs, this.hasProof ? Infinity : FIRST_SILENCE_MS);
  }

  /** Notes an event of the request. Returns the version to resume from. */
  heard({ type, object }: WatchEvent): string {
    this.hasProof = true;
    this.getsBookmarks ||= type === "BOOKMARK";
    this.heardAt = this.probedAt = this.quietThrough = object.metadata.resourceVersion ?? this.heardAt;
    return this.heardAt;
  }

  /** The request ended in good order, so it has delivered all that is older than a probe. Returns the version to resume from. */
  ended(): string {
    if (this.hasProof || this.ageMs >= SHORTEST_EMPTY_WATCH_MS) return this.quietThrough;
    throw new TransportError("the watch was ended at once", { sent: true });
  }

  async probe(signal: AbortSignal): Promise<boolean> {
    if (this.ageMs > this.settings.timeoutSeconds * 1000 + PROBE_LIMIT_MS) return false;
    const call = this.api.connection.calls.begin(signal);
    try {
      const from = this.probedAt;
      const current = await this.serverVersion(call);
      if (!(await this.isQuietSince(call, from))) return false;
      call.throwIfInterrupted();
      this.hasProof = true;
      this.quietThrough = from;
      this.probedAt = current ?? from;
      this.settings.onQuiet();
      return true;
    } finally {
      call.end();
    }
  }

  private get ageMs(): number {
    return this.api.connection.calls.clock.now() - this.openedAt;
  }

  /** Undefined if the server will not tell. Throws if it is behind us: it accepts such a watch, and says nothing. */
  private async serverVersion(call: Call): Promise<string | undefined> {
    const { api, query, heardAt } = this;
    // A selector could make the server read every object. But a role may allow only one name.
    const fieldSelector = query.fieldSelector?.includes("metadata.name=") ? query.fieldSelector : undefined;
    call.limit(PROBE_LIMIT_MS);
    const path =
      collectionPath(await api.resolve(call, query), query.namespace) + queryString({ fieldSelector, limit: 1 });
    const { status, text } = await api.connection.request(call, {
      method: "GET",
      path,
      subject: describeTarget(query),
    });
    const version = getIn(parseJson(text), ["metadata", "resourceVersion"]);
    if (status !== 200 || typeof version !== "string" || !DECIMAL.test(version) || !DECIMAL.test(heardAt))
      return undefined;
    if (BigInt(version) >= BigInt(heardAt)) return version;
    const message = `the server is at version ${version}, behind the watch at ${heardAt}, as after a restore from a backup. List again.`;
    throw new DeploywrightError("Expired", message);
  }

  private async isQuietSince(call: Call, version: string): Promise<boolean> {
    try {
      call.limit(PROBE_LIMIT_MS);
      const response = await openWatch(this.api, call, this.query, version, 1);
      for await (const lines of readLines(call, response, { limitMs: () => PROBE_LIMIT_MS })) {
        this.foundMissedEvent = lines.some((line) => parseEvent(line).type !== "BOOKMARK");
        if (this.foundMissedEvent) return false;
      }
      this.foundMissedEvent = false;
      return true;
    } catch (error) {
      if (!hasReason(error, "Expired")) throw error;
      // The server answers watches, and no more can be known. A request that gets bookmarks would not be so far behind.
      return !this.getsBookmarks;
    }
  }
}
