import { afterEach } from "@jest/globals";
import { DeploywrightError, type KubeObject, type Query, type WatchOptions } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { type ControllerOptions, createController, type ReconcileContext } from "deploywright/runtime";
import { createTestClock } from "deploywright/testing";

export const APPS = { apiVersion: "example.com/v1", kind: "App" };
export const PARTS = { apiVersion: "example.com/v1", kind: "Part" };
export const SECRETS = { apiVersion: "v1", kind: "Secret" };
export const make = (kind: Query, name: string, more: object = {}, metadata: object = {}): KubeObject => ({
  ...kind,
  metadata: { namespace: "n", name, ...metadata },
  ...more,
});
export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: KubeObject) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});
export const hang = () => new Promise<never>(() => {});

export const stops: AbortController[] = [];
afterEach(() => stops.splice(0).forEach((stop) => stop.abort()));

/** The memory client with a log of reads, its open watches, and watches that can be held back. */
export function cluster() {
  const clock = createTestClock(0);
  const store = createMemoryClient();
  const watches = new Set<Query>();
  const reads: string[] = [];
  const faults = { lag: undefined as Promise<unknown> | undefined, forbidden: "", missing: "" };
  const client = {
    ...store,
    clock,
    get: (ref: any) => (reads.push(`get ${ref.kind}`), store.get(ref)),
    async list(query: Query, options?: object) {
      reads.push(`list ${query.kind} ${query.namespace ?? "*"}`);
      if (faults.forbidden === query.kind) throw { code: 403 };
      if (faults.missing === query.kind) throw new DeploywrightError("UnknownKind", "no such kind");
      return store.list(query, options);
    },
    async *watch(query: Query, options?: WatchOptions) {
      watches.add(query);
      try {
        for await (const event of store.watch(query, options)) {
          await faults.lag;
          if (faults.missing === query.kind) throw new DeploywrightError("UnknownKind", "no such kind");
          yield event;
        }
      } finally {
        watches.delete(query);
      }
    },
  };
  const settle = async (ms = 0) => {
    for (const step of [0, 0, ms, 0]) await clock.advance(step);
  };
  async function start(options: Partial<ControllerOptions> = {}) {
    const runs: string[] = [];
    const controller = createController({
      client,
      name: "apps",
      for: APPS,
      ...options,
      reconcile: (object, context) => (runs.push(object.metadata.name), options.reconcile?.(object, context)),
    });
    const stop = new AbortController();
    stops.push(stop);
    const done = controller.run(stop.signal);
    await settle();
    /** The reconciles that a change leads to. */
    const runsAfter = async (change: unknown) => {
      runs.length = 0;
      await change;
      await settle();
      return [...runs];
    };
    return { controller, runs, runsAfter, stop, done };
  }
  /** The context of a reconcile that never ends, under watches that have stopped delivering. */
  async function laggingContext(options: Partial<ControllerOptions>) {
    await store.create(make(APPS, "a"));
    let context!: ReconcileContext;
    await start({ ...options, reconcile: (_, given) => ((context = given), hang()) });
    faults.lag = hang();
    reads.length = 0;
    return context;
  }
  return { clock, store, client, reads, watches, faults, settle, start, laggingContext };
}
