import { DeploywrightError } from "@deploywright/model";
import type { WatchEvent } from "@deploywright/operations";

/** Can keep a process's watches from telling it anything. */
export class Watches {
  private held: { expired: Promise<boolean>; end(expire: boolean): void } | undefined;

  get areHeld(): boolean {
    return this.held !== undefined;
  }

  hold(): void {
    let end = (_expire: boolean): void => {};
    const expired = new Promise<boolean>((resolve) => (end = resolve));
    this.held ??= { expired, end };
  }

  /** `expire`: a watch that has missed something ends as too old, so its cache sees only the state after a relist. */
  release({ expire }: { expire: boolean }): void {
    this.held?.end(expire);
    this.held = undefined;
  }

  async *deliver(events: AsyncIterable<WatchEvent>): AsyncGenerator<WatchEvent> {
    for await (const event of events) {
      if (this.held && (await this.held.expired))
        throw new DeploywrightError("Expired", "too old resource version (injected)");
      yield event;
    }
  }
}
