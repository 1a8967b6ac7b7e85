import {
  allContainers,
  DeploywrightError,
  type KubeObject,
  matchesLabels,
  OptionChecker,
  type Pod,
  type StringMap,
} from "@deploywright/model";
import type { Operator } from "@deploywright/operator";
import type { WatchEvent } from "@deploywright/operations";
import type { AdmissionHook, Api, Request, WatchRequest } from "@deploywright/store";
import { type Call, type CallFault, callOf, isWrite } from "../calls/call.js";
import { FaultyServer, reasonOf, serverError } from "../calls/server.js";
import { createTestClient, type TestClient, type TestClusterClient } from "../calls/test-client.js";
import type { TestClock } from "../clock/test-clock.js";
import { enforceRbac } from "../rbac/enforce.js";
import { checkServiceAccount, type Policy, type ServiceAccountRef, userOf } from "../rbac/policy.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { Sandboxes } from "../sandbox/sandboxes.js";
import { type PodBehavior, type PodRule, readBehavior } from "../simulation/kubelet/behavior.js";
import { Driver, hasSettled } from "./driver.js";
import { Engine, type TestClusterOptions } from "./engine.js";
import { type CallMatch, Injections } from "./injections.js";
import { type Pass, PassRunner, type Runnable } from "./pass-runner.js";
import { type ReconcileFailure, ReconcileLog } from "./reconcile-log.js";
import { readStartingObjects, storeObjects } from "./starting-objects.js";

/** Which pods a behavior is for. A field that is left out matches anything. */
export type PodMatch = {
  readonly namespace?: string;
  readonly name?: string;
  readonly labels?: Readonly<StringMap>;
  /** The image of any of its containers. */
  readonly image?: string;
};

/** A cluster in memory. Pods and statuses move only within `settle`, `advance` and `until`. */
export interface TestCluster {
  /** For the code under test. Its calls are logged, and can be made to fail. */
  readonly client: TestClient;
  /** For the test itself. Its calls are neither logged nor made to fail. */
  readonly admin: TestClient;
  /** The cluster's time. To let it pass with the controllers running, use the cluster's `advance`. */
  readonly clock: TestClock;
  /** Every call of `client`, in order. */
  readonly calls: readonly Call[];
  /** The calls that are writes, whether or not they changed anything. */
  writes(): Call[];
  /** Empties `calls`, and so `writes()`. */
  clearCalls(): void;
  /** Every object, of every kind. */
  objects(): Promise<KubeObject[]>;
  /** Starts a controller, or runs a function after every change. Returns the function that stops it. */
  run(controller: Runnable | Pass): () => Promise<void>;
  /**
   * Runs the controllers, simulated and started, until none has anything to do. The clock moves through retries,
   * minReadySeconds and a pod's `afterMs`, but not to a deadline or a requeue. If they never rest, it stops them,
   * and rejects with NeverRests and the writes that repeat.
   */
  settle(options?: { signal?: AbortSignal }): Promise<void>;
  /** Lets exactly this much time pass, with the controllers running. */
  advance(ms: number, options?: { signal?: AbortSignal }): Promise<void>;
  /** Lets time pass, for an hour at most by default, until a promise settles. Gives its result. */
  until<T>(work: PromiseLike<T>, options?: { withinMs?: number; signal?: AbortSignal }): Promise<T>;
  /** Lets time pass until a condition holds. It is asked after every step of a rollout. */
  until(
    condition: () => boolean | Promise<boolean>,
    options?: { withinMs?: number; signal?: AbortSignal },
  ): Promise<void>;
  /** Decides what becomes of matching pods, present and future. The latest rule wins. Returns the function that ends it. */
  setPodBehavior(match: PodMatch, behavior: PodBehavior): () => void;
  /** Adds an admission hook. Returns the function that removes it. */
  admit(hook: AdmissionHook): () => void;
  /** Makes calls of `client` suffer a fault, or reject with an error. Returns the function that withdraws it. */
  inject(match: CallMatch, fault: CallFault | Error): () => void;
  /** Stops the controllers, and ends open watches. */
  close(): Promise<void>;
}

/** What {@link createTestCluster} makes: a {@link TestCluster} whose clients can also patch and dry-run. */
export interface SimulatedCluster extends TestCluster {
  /** For the code under test. Its calls are logged, and can be made to fail. */
  readonly client: TestClusterClient;
  /** For the test itself. Its calls are neither logged nor made to fail. */
  readonly admin: TestClusterClient;
  /**
   * Starts a controller, or an operator's controllers on `client`, or runs a function after every change. Returns the
   * function that stops it. To have an operator's schemas and webhooks apply, make the cluster with its `serverOptions`.
   */
  run(
    controller: Runnable | Pick<Operator, "controllers"> | ((client: TestClusterClient) => unknown),
  ): () => Promise<void>;
  /**
   * Like `client`, but with the rights of a ServiceAccount: those that the stored Roles, ClusterRoles and bindings give
   * it at each call. Anything else is `Forbidden`, and so is granting a right that it lacks. Of the roles that a real
   * cluster starts with, `view`, `edit`, `admin`, `cluster-admin` and `system:auth-delegator` can be bound, though
   * they are not stored; those of Kubernetes' own components grant nothing.
   *
   * @example
   * const client = cluster.clientFor({ namespace: "operators", name: "databases" });
   */
  clientFor(serviceAccount: ServiceAccountRef): TestClusterClient;
  /**
   * The objects whose latest reconcile failed, in controllers that were made on this cluster's clients. `settle` waits
   * neither for a controller that has given up nor for a server to change its refusal, so look here afterwards.
   */
  failures(): ReconcileFailure[];
  /**
   * Puts the cluster behind the Kubernetes HTTP API, on loopback, for kubectl and any other client that is set to JSON.
   * Their requests are logged and made to fail as those of `client` are. Until it is closed, the clock keeps pace with
   * real time and workloads move by themselves; `settle` and `advance` still skip ahead. Closing the cluster closes it.
   *
   * The server runs in this process, so start a client with `execFile`: `execFileSync` would wait for ever.
   *
   * @example
   * const { kubeconfig } = await cluster.serve();
   * await promisify(execFile)("kubectl", ["--kubeconfig", kubeconfig, "get", "pods"]);
   */
  serve(): Promise<Sandbox>;
}

const HOUR_MS = 3_600_000;

const isOperator = (value: unknown): value is Pick<Operator, "controllers"> =>
  typeof (value as Partial<Operator> | undefined)?.controllers === "function";

/** Makes a {@link SimulatedCluster}. If one of the objects is refused, every call rejects with that error. */
export function createTestCluster(options: TestClusterOptions = {}): SimulatedCluster {
  const podRules: { match: PodMatch; behavior: PodBehavior }[] = [];
  const pods: PodRule = (pod) => podRules.find(({ match }) => isMatch(match, pod))?.behavior ?? options.pods?.(pod);
  const engine = new Engine({ ...options, pods });
  const { store, clock, traffic } = engine;
  const server = new FaultyServer(store);
  const injections = new Injections(server);
  const driver = new Driver(engine);
  const calls: Call[] = [];
  let isReady = false;
  const ready = storeObjects(store, readStartingObjects(options.objects)).then(() => {
    isReady = true;
    server.cache.catchUp();
  });
  ready.catch(() => {});

  /** Logs a call, and throws if it is to fail without reaching the server. */
  async function begin(request: Request | WatchRequest, call: Call): Promise<CallFault | undefined> {
    calls.push(call);
    await ready;
    const fault = await injections.take(request, call);
    if (typeof fault === "string") call.fault = fault;
    if (fault === undefined || (typeof fault === "string" && call.verb !== "watch")) return fault;
    const error = typeof fault === "string" ? serverError(call) : fault;
    call.error = reasonOf(error);
    throw error;
  }

  const direct: Api = {
    handle: (request) => ready.then(() => store.handle(request)),
    async *watch(request): AsyncGenerator<WatchEvent> {
      await ready;
      yield* store.watch(request);
    },
  };

  /** With the faults and the log. */
  const observed: Api = {
    handle(request) {
      const call = callOf(request);
      return traffic.track(call, async () => server.serve(request, call, await begin(request, call)));
    },
    async *watch(request): AsyncGenerator<WatchEvent> {
      const call = callOf(request);
      await traffic.track(call, () => begin(request, call));
      yield* direct.watch(request);
    },
  };
  const reconciles = new ReconcileLog(clock);
  const client = { ...createTestClient(clock, observed), ...reconciles.observer };

  let readPolicy: (() => Promise<Policy>) | undefined;
  /** It is enforced from the first time that a request could have a user. */
  const rbac = (): (() => Promise<Policy>) => (readPolicy ??= enforceRbac(store));

  const sandboxes = new Sandboxes(observed, {
    clock,
    policy: () => rbac()(),
    catalog: () => store.catalog(),
    revision: () => store.revision,
    nextEventAt: () => engine.nextEventAt(),
    advance(ms, signal) {
      engine.reset();
      return driver.advance(ms, signal);
    },
  });

  async function drive(work: () => Promise<void>): Promise<void> {
    await ready;
    try {
      await sandboxes.time.pausedFor(() => {
        engine.reset();
        return work();
      });
    } catch (error) {
      // A loop would otherwise spin on after the test has failed.
      if (reasonOf(error) === "NeverRests") driver.stopAll();
      throw error;
    }
  }

  async function until(
    goal: PromiseLike<unknown> | (() => boolean | Promise<boolean>),
    how: { withinMs?: number; signal?: AbortSignal } = {},
  ): Promise<unknown> {
    const { withinMs = HOUR_MS, signal } = how;
    new OptionChecker().atLeast(0, { withinMs });
    const isDone = typeof goal === "function" ? goal : hasSettled(goal);
    await drive(() => driver.until(isDone, withinMs, signal));
    return typeof goal === "function" ? undefined : goal;
  }

  return {
    client,
    admin: { ...createTestClient(clock, direct), ...reconciles.observer },
    clientFor(serviceAccount) {
      checkServiceAccount(serviceAccount, "clientFor:");
      rbac();
      return { ...createTestClient(clock, observed, userOf(serviceAccount)), ...reconciles.observer };
    },
    failures: () => reconciles.failures(),
    async serve() {
      await ready;
      // For a request that impersonates someone.
      rbac();
      return sandboxes.serve();
    },
    clock,
    calls,
    writes: () => calls.filter(isWrite),
    clearCalls: () => void calls.splice(0),
    objects: () => ready.then(() => store.objects()),
    run(controller) {
      if (typeof controller === "function") return driver.start(new PassRunner(() => controller(client), engine));
      if (isOperator(controller)) {
        const stops = controller.controllers({ client }).map((each) => driver.start(each));
        return async () => {
          await Promise.all(stops.map((stop) => stop()));
        };
      }
      if (typeof controller?.run === "function") return driver.start(controller);
      throw new DeploywrightError(
        "BadRequest",
        "run takes a controller, an operator, or a function that makes one pass.",
      );
    },
    settle: ({ signal } = {}) => drive(() => driver.settle(signal).then(() => server.cache.catchUp())),
    async advance(ms, { signal } = {}) {
      if (!Number.isFinite(ms) || ms < 0)
        throw new DeploywrightError("BadRequest", `Cannot advance by ${ms} ms. Give 0 or more.`);
      await drive(() => driver.advance(ms, signal));
    },
    until: until as TestCluster["until"],
    setPodBehavior(match, behavior) {
      const rule = { match, behavior: readBehavior(behavior) };
      podRules.unshift(rule);
      return () => remove(podRules, rule);
    },
    admit(hook) {
      // The first objects were there before it.
      const later: AdmissionHook = (object, request) => (isReady ? hook(object, request) : undefined);
      store.admission.push(later);
      return () => remove(store.admission, later);
    },
    inject: (match, fault) => injections.add(match, fault),
    async close() {
      await ready.catch(() => {});
      await sandboxes.close().finally(async () => {
        driver.stopAll();
        await clock.advance(0);
        await store.close();
      });
    },
  };
}

function isMatch({ namespace, name, labels = {}, image }: PodMatch, { metadata, spec }: Pod): boolean {
  const hasImage = image === undefined || allContainers(spec).some((container) => container.image === image);
  const isNamed = (namespace ?? metadata.namespace) === metadata.namespace && (name ?? metadata.name) === metadata.name;
  return hasImage && isNamed && matchesLabels(labels, metadata.labels);
}

function remove<T>(list: T[], item: T): void {
  if (list.includes(item)) list.splice(list.indexOf(item), 1);
}
