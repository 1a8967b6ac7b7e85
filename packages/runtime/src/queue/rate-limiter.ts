import type { Clock } from "@deploywright/operations";
import { Line, type Priority } from "./line.js";

/** A token bucket for retries. A key that finds it empty waits in line, and takes nothing if it leaves early. */
export class RateLimiter {
  private tokens: number;
  private filledAt: number;
  private readonly line = new Line();
  private readonly callbacks = new Map<string, () => void>();
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.tokens = burst;
    this.filledAt = clock.now();
  }

  get waiting(): number {
    return this.line.size;
  }

  /** Calls back at the key's turn, which may be now. Returns about how long that will take. */
  request(key: string, priority: Priority, onTurn: () => void): number {
    this.fill();
    const waitMs = (Math.max(0, this.line.aheadOf(priority) + 1 - this.tokens) * 1000) / this.perSecond;
    this.line.add(key, priority);
    this.callbacks.set(key, onTurn);
    this.serve();
    return waitMs;
  }

  withdraw(key: string): void {
    if (!this.callbacks.delete(key)) return;
    this.line.delete(key);
    if (this.line.size === 0) this.serve();
  }

  /** Gives back the turn of a retry that worked. Once a fault has ended, each then lets the next one go. */
  refund(): void {
    this.tokens++;
    this.serve();
  }

  clear(): void {
    for (const key of this.callbacks.keys()) this.withdraw(key);
  }

  private fill(): void {
    const now = this.clock.now();
    const gained = this.perSecond === Infinity ? Infinity : (Math.max(0, now - this.filledAt) * this.perSecond) / 1000;
    this.tokens = Math.min(this.burst, this.tokens + gained);
    this.filledAt = now;
  }

  private serve(): void {
    this.fill();
    while (this.tokens >= 1 && this.line.size > 0) {
      const key = this.line.take() as string;
      const onTurn = this.callbacks.get(key);
      this.callbacks.delete(key);
      this.tokens--;
      onTurn?.();
    }
    this.cancelTimer?.();
    const nextTokenInMs = Math.ceil(((1 - this.tokens) * 1000) / this.perSecond);
    this.cancelTimer = this.line.size === 0 ? undefined : this.clock.setTimer(nextTokenInMs, () => this.serve());
  }
}
