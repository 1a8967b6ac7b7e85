import type { Change } from "./backend.js";
import { firstWhere } from "./sorted-keys.js";

/** Characters of replaced values that one kind's history may keep alive. */
const SIZE_LIMIT = 64 * 1024 * 1024;

/** The latest changes to one kind's objects. Its watchers all read from here, so a slow one costs nothing. */
export class History<Item extends Change> {
  /** Changes up to this revision may be gone. */
  compacted = 0;
  private items: (Item | undefined)[] = [];
  private start = 0;
  private size = 0;
  private readonly waiters = new Set<() => void>();

  constructor(
    private readonly limit: number,
    private readonly onDrop: (item: Item) => void,
  ) {}

  append(item: Item): void {
    this.items.push(item);
    this.size += item.previous?.length ?? 0;
    while (this.items.length - this.start > this.limit || this.size > SIZE_LIMIT) this.dropOldest();
    for (const wake of this.waiters) wake();
  }

  /** Up to `count` changes with a revision above `revision`. */
  after(revision: number, count: number): Item[] {
    const first = firstWhere(this.start, this.items.length, (index) => this.items[index]!.revision > revision);
    return this.items.slice(first, first + count) as Item[];
  }

  /** Resolves at the next change, or when the signal aborts. */
  changed(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.waiters.delete(wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      this.waiters.add(wake);
      signal.addEventListener("abort", wake);
    });
  }

  private dropOldest(): void {
    const item = this.items[this.start]!;
    this.items[this.start++] = undefined;
    this.size -= item.previous?.length ?? 0;
    this.compacted = item.revision;
    this.onDrop(item);
    if (this.start * 2 > this.items.length) [this.items, this.start] = [this.items.slice(this.start), 0];
  }
}
