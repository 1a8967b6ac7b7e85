/** `low` is for work that only has to be done some time: the first list, and resyncs. */
export type Priority = "normal" | "low";

/** The most keys that go ahead of a low one that is next. */
const OVERTAKES = 100;

/**
 * Keys in order of arrival, the normal ones ahead of the low. The low ones never starve: one goes before any key
 * gets a second turn, so a key that always comes back cannot hold them up.
 */
export class Line {
  private readonly lanes = { normal: new Lane(), low: new Lane() };
  private readonly overtook = new Set<string>();

  get size(): number {
    return this.lanes.normal.size + this.lanes.low.size;
  }

  /** How many keys a new one would find ahead of it. */
  aheadOf(priority: Priority): number {
    return priority === "low" ? this.size : this.lanes.normal.size;
  }

  has(key: string): boolean {
    return this.lanes.normal.has(key) || this.lanes.low.has(key);
  }

  /** A key that is there keeps its place, unless its priority rises. */
  add(key: string, priority: Priority): void {
    if (this.lanes.normal.has(key)) return;
    if (priority === "normal") this.lanes.low.delete(key);
    this.lanes[priority].add(key);
  }

  delete(key: string): void {
    this.lanes.normal.delete(key);
    this.lanes.low.delete(key);
  }

  take(): string | undefined {
    const { normal, low } = this.lanes;
    const next = normal.first();
    const mayOvertake = next !== undefined && !this.overtook.has(next) && this.overtook.size < OVERTAKES;
    if (low.size > 0 && mayOvertake) this.overtook.add(next);
    else if (this.overtook.size > 0) this.overtook.clear();
    const key = mayOvertake ? next : (low.first() ?? next);
    if (key !== undefined) this.delete(key);
    return key;
  }
}

/** A set that finds its oldest key in constant time. A new iterator would first skip all that were deleted. */
class Lane {
  private readonly keys = new Set<string>();
  private cursor: Iterator<string, undefined> | undefined;
  private head: string | undefined;

  get size(): number {
    return this.keys.size;
  }

  has(key: string): boolean {
    return this.keys.has(key);
  }

  add(key: string): void {
    this.keys.add(key);
  }

  delete(key: string): void {
    if (!this.keys.delete(key)) return;
    if (key === this.head) this.head = undefined;
    if (this.keys.size === 0) this.cursor = undefined;
  }

  first(): string | undefined {
    if (this.keys.size === 0) return undefined;
    this.cursor ??= this.keys.values();
    return (this.head ??= this.cursor.next().value);
  }
}
