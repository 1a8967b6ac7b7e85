import { isObject } from "@deploywright/model";
import type { Call, Fault } from "../calls/call.js";
import type { Traffic } from "../cluster/traffic.js";
import type { Process } from "../convergence/process.js";
import { mayBeId, withoutIds } from "./ids.js";

/** Stands between a caller and a method, which `invoke` calls. */
type Interceptor = (method: string, args: readonly unknown[], invoke: () => unknown) => unknown;

/** A stand-in for a function, or for an object and all that it holds, whose calls go through `intercept`. */
export function intercepted<T extends object>(system: T, intercept: Interceptor, path = "", self?: object): T {
  // An empty target, as a proxy of a frozen object may not give other values than that has.
  return new Proxy(typeof system === "function" ? () => {} : {}, {
    apply: (_, __, args) => intercept(path, args, () => Reflect.apply(system as () => unknown, self, args)),
    get(_, key) {
      const value: unknown = Reflect.get(system, key);
      const isLanguage = typeof key === "symbol" || key in (typeof system === "function" ? Function : Object).prototype;
      if (typeof value === "function" && isLanguage)
        return typeof system === "function" || key === "constructor" ? value : value.bind(system);
      if (typeof value !== "function" && !isObject(value)) return value;
      return intercepted(value, intercept, path ? `${path}.${String(key)}` : String(key), system);
    },
    set: (_, key, value) => Reflect.set(system, key, value),
    has: (_, key) => key in system,
    ownKeys: () => Object.keys(system),
    getOwnPropertyDescriptor: (_, key) =>
      Object.hasOwn(system, key) ? { configurable: true, enumerable: true, writable: true } : undefined,
    getPrototypeOf: () => Reflect.getPrototypeOf(system),
  }) as T;
}

/** What the outside calls of one run need of it. */
type Host = {
  readonly traffic: Traffic;
  /** The methods that return a promise, as all runs so far have shown. A call that is not made cannot tell. */
  readonly asyncMethods: Set<string>;
  /** Logs a call, and gives the fault that befalls it. */
  begin(call: Call): Fault | undefined;
};

const DEEPEST_ID = 2;

/** Carries out one run's calls to outside systems, faults included. */
export class OutsideCalls {
  /** Each text with a digit that a call has returned, with that call. Like a uid, it may be an id that counts up. */
  readonly ids = new Map<string, string>();

  /** They are not in the log, as they may be secret. */
  readonly argumentsOf = new Map<Call, string>();

  constructor(private readonly host: Host) {}

  make(process: Process, method: string, args: readonly unknown[], invoke: () => unknown): unknown {
    const { traffic, asyncMethods } = this.host;
    const call: Call = { verb: "update", apiVersion: "", kind: "", outside: method, changed: false, changes: [] };
    this.argumentsOf.set(call, textOf(args));
    const fault = process.isDead ? "crashBefore" : this.host.begin(call);
    const finish = (outcome: () => unknown): unknown => {
      if (fault === "crashBefore" || fault === "crashAfter") process.kill();
      try {
        if (fault)
          throw new Error(`${method || "The call"}: ${fault === "lostReply" ? "no reply" : "failed"} (injected)`);
        const result = outcome();
        this.noteIds(result, `<result of ${method}${withoutIds(this.argumentsOf.get(call)!, this.ids)}>`);
        return result;
      } catch (error) {
        call.error = "an error";
        throw error;
      }
    };
    const later = (work: PromiseLike<unknown>): Promise<unknown> => {
      const finished = async (): Promise<unknown> => {
        const [outcome] = await Promise.allSettled([work]);
        return finish(() => (outcome.status === "fulfilled" ? outcome.value : rethrow(outcome.reason)));
      };
      return process.whileAlive(traffic.track(call, finished));
    };

    if (fault === "crashBefore") process.kill();
    if (fault === "crashBefore" || fault === "serverError")
      return asyncMethods.has(method) ? later(Promise.resolve()) : finish(() => {});
    let result: unknown;
    try {
      result = invoke();
    } catch (error) {
      return finish(() => rethrow(error));
    }
    if (typeof Object(result).then !== "function") return finish(() => result);
    asyncMethods.add(method);
    return later(result as PromiseLike<unknown>);
  }

  private noteIds(value: unknown, standIn: string, depth = 0): void {
    if (mayBeId(value) && !this.ids.has(value) && !this.wasGiven(value)) this.ids.set(value, standIn);
    if (isObject(value) && depth < DEEPEST_ID)
      for (const [key, part] of Object.entries(value)) this.noteIds(part, `${standIn}.${key}`, depth + 1);
  }

  /** A text that the operator has handed over is no id of the system's making, and may come back outdated. */
  private wasGiven(text: string): boolean {
    const quoted = JSON.stringify(text);
    return [...this.argumentsOf.values()].some((args) => args.includes(quoted));
  }
}

function rethrow(error: unknown): never {
  throw error;
}

function textOf(args: readonly unknown[]): string {
  try {
    return JSON.stringify(args);
  } catch {
    return "";
  }
}
