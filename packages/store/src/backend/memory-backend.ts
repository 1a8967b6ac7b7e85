import { DeploywrightError } from "@deploywright/model";
import type { Backend, Change, ChangeBatch, Entry, Range, RangeResult, Transaction } from "./backend.js";
import { History } from "./history.js";
import { collectionOf } from "./keys.js";
import { SortedKeys } from "./sorted-keys.js";

const BATCH_SIZE = 256;

/** One version of a key, linked to the one before for as long as history reaches back to it. */
type Version = { readonly value: string | undefined; readonly revision: number; older: Version | undefined };

type Recorded = Change & { readonly version: Version };

/** A {@link Backend} in this process. Each kind keeps its own last `historyLimit` changes. */
export class MemoryBackend implements Backend {
  private revision = 1;
  private readonly versions = new Map<string, Version>();
  private readonly keys = new SortedKeys();
  private readonly histories = new Map<string, History<Recorded>>();

  constructor(private readonly historyLimit: number) {}

  async get(key: string): Promise<Entry | undefined> {
    return this.entryAt(key, this.revision);
  }

  async range({ prefix, after, limit, revision = this.revision }: Range): Promise<RangeResult> {
    if (revision > this.revision || revision < (this.historyOf(prefix)?.compacted ?? 0)) throw expired(revision);
    const entries: Entry[] = [];
    for (const key of this.keys.from(after ?? prefix)) {
      if (!key.startsWith(prefix)) break;
      const entry = key === after ? undefined : this.entryAt(key, revision);
      if (!entry) continue;
      if (entries.length === limit) return { entries, revision, more: true };
      entries.push(entry);
    }
    return { entries, revision, more: false };
  }

  async commit({ expect, writes }: Transaction): Promise<number | undefined> {
    if (expect.some(({ key, revision }) => (this.entryAt(key, this.revision)?.revision ?? 0) !== revision)) {
      return undefined;
    }
    this.revision++;
    for (const { key, value } of writes) this.write(key, value);
    return this.revision;
  }

  async *watch(prefix: string, after: number, signal: AbortSignal): AsyncGenerator<ChangeBatch> {
    const history = this.historyOf(prefix)!;
    for (let revision = after; !signal.aborted;) {
      if (revision < history.compacted) throw expired(revision);
      const changes = history.after(revision, BATCH_SIZE);
      if (changes.length === 0) await history.changed(signal);
      else {
        revision = changes.at(-1)!.revision;
        yield { changes: changes.filter(({ key }) => key.startsWith(prefix)), revision };
      }
    }
  }

  async close(): Promise<void> {}

  /** A key as it was at a revision that history still reaches. */
  entryAt(key: string, revision: number): Entry | undefined {
    let version = this.versions.get(key);
    while (version && version.revision > revision) version = version.older;
    return version?.value === undefined ? undefined : { key, value: version.value, revision: version.revision };
  }

  private write(key: string, value: string | undefined): void {
    const older = this.versions.get(key);
    if (value === undefined && older?.value === undefined) return;
    const version: Version = { value, revision: this.revision, older };
    if (!older) this.keys.add(key);
    this.versions.set(key, version);
    const history = this.historyOf(key);
    if (history) history.append({ key, revision: this.revision, value, previous: older?.value, version });
    else this.forgetBefore(key, version);
  }

  private forgetBefore(key: string, version: Version): void {
    version.older = undefined;
    if (version.value !== undefined || this.versions.get(key) !== version) return;
    this.versions.delete(key);
    this.keys.delete(key);
  }

  /** Only objects have a history. */
  private historyOf(key: string): History<Recorded> | undefined {
    const collection = collectionOf(key);
    if (collection === undefined) return undefined;
    let history = this.histories.get(collection);
    if (!history) {
      history = new History(this.historyLimit, (dropped) => this.forgetBefore(dropped.key, dropped.version));
      this.histories.set(collection, history);
    }
    return history;
  }
}

function expired(revision: number): DeploywrightError {
  return new DeploywrightError(
    "Expired",
    `resourceVersion ${revision} is outside the history that is kept. List again.`,
  );
}
