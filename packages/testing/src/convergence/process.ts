import { type Clock, linkSignals } from "@deploywright/operations";
import type { Api, User } from "@deploywright/store";
import { createTestClient, type TestClusterClient } from "../calls/test-client.js";

/** One life of the process under test. A dead one's calls never return, so none of its `catch` or `finally` blocks run. */
export class Process {
  readonly client: TestClusterClient;
  private readonly life = new AbortController();
  readonly signal: AbortSignal = this.life.signal;

  constructor(clock: Clock, api: Api, user?: User) {
    const mortalClock: Clock = {
      now: () => clock.now(),
      setTimer: (delayMs, callback) => clock.setTimer(delayMs, () => this.isDead || callback()),
    };
    const mortalApi: Api = {
      handle: (request) => this.whileAlive(api.handle(request)),
      watch: (request) => ({
        [Symbol.asyncIterator]: () => {
          const { signal } = linkSignals(request.signal, this.signal);
          const events = api.watch({ ...request, signal })[Symbol.asyncIterator]();
          return { next: () => this.whileAlive(events.next()), return: events.return?.bind(events) };
        },
      }),
    };
    this.client = createTestClient(mortalClock, mortalApi, user);
  }

  get isDead(): boolean {
    return this.signal.aborted;
  }

  kill(): void {
    this.life.abort();
  }

  whileAlive<T>(work: PromiseLike<T>): Promise<T> {
    return new Promise((resolve, reject) =>
      work.then(
        (value) => this.isDead || resolve(value),
        (error) => this.isDead || reject(error),
      ),
    );
  }
}
