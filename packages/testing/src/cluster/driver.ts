import { describeError, type Engine, NeverRests } from "./engine.js";
import { PassRunner, type Runnable } from "./pass-runner.js";

/** Real time after which a reconcile that makes no calls is taken to be waiting for the clock. */
const GRACE_MS = 25;
/** How far the clock is moved for such a reconcile. It is well short of a controller's own timeout. */
const BLOCKED_MS = 60_000;
const MAX_RETRIES = 20;

type Running = { runnable: Runnable; stopper: AbortController; done: Promise<void> };

export function hasSettled(work: PromiseLike<unknown>): () => boolean {
  let isDone = false;
  const finish = (): void => void (isDone = true);
  Promise.resolve(work).then(finish, finish);
  return () => isDone;
}

/** Runs controllers against an engine, and decides when the clock moves. */
export class Driver {
  private readonly running = new Set<Running>();
  private crash: { error: unknown } | undefined;

  constructor(private readonly engine: Engine) {}

  /** Returns the function that stops it. */
  start(runnable: Runnable): () => Promise<void> {
    const stopper = new AbortController();
    const run = async (): Promise<void> => {
      try {
        await runnable.run(stopper.signal);
      } catch (error) {
        if (!stopper.signal.aborted) this.crash ??= { error };
      }
    };
    const entry: Running = { runnable, stopper, done: run().then(() => void this.running.delete(entry)) };
    this.running.add(entry);
    return () => {
      stopper.abort();
      return entry.done;
    };
  }

  /** Asks every controller to stop. One whose reconcile is stuck would never answer, so that is not waited for. */
  stopAll(): void {
    for (const { stopper } of this.running) stopper.abort();
    this.running.clear();
  }

  /** Comes to rest, moving the clock through the waits that end by themselves. */
  async settle(signal?: AbortSignal): Promise<void> {
    const { engine } = this;
    for (let retries = 0, blockedMs = 0, waitedMs = 0; ;) {
      await this.rest(signal);
      const failing = this.statuses().find(({ retrying }) => retrying > 0);
      const next = engine.nextEventAt();
      if (engine.outlook.waitEndsAt < Infinity) await engine.advanceTo(next);
      else if (this.isBusy()) {
        const delay = next - engine.clock.now();
        if (blockedMs + delay > BLOCKED_MS) waitedMs = await engine.wait(waitedMs + GRACE_MS, "a controller");
        else {
          blockedMs += delay;
          await engine.advanceTo(next);
        }
      } else if (!failing) return;
      else if (++retries > MAX_RETRIES || next === Infinity) {
        const { error } = failing.lastFailure ?? {};
        throw new NeverRests(
          `a reconcile keeps failing: ${describeError(error)}\n${engine.traffic.describeRecent()}`,
          error,
        );
      } else await this.awaitRetry(signal);
    }
  }

  /** Lets time pass, coming to rest at each moment at which something is due. */
  async advance(ms: number, signal?: AbortSignal): Promise<void> {
    const { engine } = this;
    const end = engine.clock.now() + ms;
    for (await this.rest(signal); engine.clock.now() < end; await this.rest(signal)) {
      await this.moveOn(Math.min(end, engine.nextEventAt()));
    }
  }

  /** Lets time pass until `isDone`, which is asked after every turn of the simulation. */
  async until(isDone: () => boolean | Promise<boolean>, withinMs: number, signal?: AbortSignal): Promise<void> {
    const { engine } = this;
    const end = engine.clock.now() + withinMs;
    for (let waitedMs = 0; !(await this.rest(signal, isDone));) {
      const next = engine.nextEventAt();
      if (next === Infinity) waitedMs = await engine.wait(waitedMs, "the test");
      else if (next <= end) await this.moveOn(next);
      else
        throw new NeverRests(
          `what was waited for did not happen within ${withinMs} ms on the test's clock. ${engine.traffic.describeRecent()}`,
        );
    }
  }

  /** Runs all that can run at this moment, or less if `isDone` says so. Resolves to whether it did. */
  async rest(signal: AbortSignal | undefined, isDone?: () => boolean | Promise<boolean>): Promise<boolean> {
    const { engine } = this;
    for (let waitedMs = 0; ;) {
      await engine.calm(signal);
      const { crash } = this;
      this.crash = undefined;
      if (crash) throw crash.error;
      if (await isDone?.()) return true;
      const started = [...this.running].filter(
        ({ runnable }) => runnable instanceof PassRunner && runnable.startIfDue(),
      );
      if (started.length > 0) await engine.calm(signal);
      if ((await engine.simulate()) || started.length > 0) waitedMs = 0;
      else if (!this.isBusy() || waitedMs >= Math.min(GRACE_MS, engine.timeoutMs)) return false;
      else waitedMs = await engine.wait(waitedMs, "a controller");
    }
  }

  /** Other timers, such as a lease's, may fire many times within one backoff. */
  private async awaitRetry(signal: AbortSignal | undefined): Promise<void> {
    const failures = (): unknown[] =>
      this.statuses().flatMap(({ retrying, lastFailure }) => (retrying > 0 ? [lastFailure] : []));
    const before = failures();
    const hasRetried = (): boolean => before.some((failure) => failure === undefined || !failures().includes(failure));
    do {
      await this.engine.advanceTo(this.engine.nextEventAt());
      await this.rest(signal);
    } while (!hasRetried() && this.engine.nextEventAt() < Infinity);
  }

  /** Work that repeats as time passes is no loop, so the counts start again. */
  private async moveOn(time: number): Promise<void> {
    if (time > this.engine.clock.now()) this.engine.reset();
    await this.engine.advanceTo(time);
  }

  private statuses(): ReturnType<Required<Runnable>["status"]>[] {
    return [...this.running].flatMap(({ runnable }) => runnable.status?.() ?? []);
  }

  private isBusy(): boolean {
    return this.statuses().some(({ idle }) => !idle);
  }
}
