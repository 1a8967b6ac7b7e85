import type { Agent, IncomingMessage } from "node:http";
import { DeploywrightError, durationOption, hasReason, isObject, parseJson } from "@deploywright/model";
import { systemClock } from "@deploywright/operations";
import {
  type Address,
  type Call,
  Calls,
  createAgent,
  describeFailure,
  dropIdleSockets,
  readText,
  send,
  type TlsSettings,
  TransportError,
} from "@deploywright/transport";
import { badOption, type EtcdClientOptions } from "../options.js";
import { addressesOf } from "./addresses.js";
import { refusalOf } from "./refusal.js";

export type Endpoint = { address: Address; agent: Agent; name: string };

// A member that is cut off from its leader then refuses at once, and ends its watches, instead of going quiet.
const HEADERS = { "content-type": "application/json", "grpc-metadata-hasleader": "true" };

/**
 * etcd's own JSON gateway, over several endpoints. The `etcd3` package is unmaintained, repeats transactions and
 * loses watch events; this repeats a write only if it cannot have been applied.
 */
export class Gateway {
  readonly calls: Calls;
  private readonly endpoints: Endpoint[];
  private readonly timeoutMs: number;
  private readonly auth: EtcdClientOptions["auth"];
  private preferred = 0;
  private token: Promise<string | undefined> | undefined;

  constructor(options: EtcdClientOptions) {
    this.calls = new Calls(options.clock ?? systemClock);
    this.timeoutMs = durationOption("timeoutMs", options.timeoutMs, 10_000);
    this.auth = options.auth;
    if (this.auth && (typeof this.auth.username !== "string" || typeof this.auth.password !== "string")) {
      throw badOption("auth", "needs a username and a password");
    }
    this.endpoints = addressesOf(options).map((address) => {
      try {
        const agent = createAgent(address, (options.tls ?? {}) as TlsSettings);
        return { address, agent, name: `etcd at ${address.display}` };
      } catch (error) {
        throw badOption("tls", `must hold PEM text, not paths: ${describeFailure(error)}`);
      }
    });
  }

  async request<T>(path: string, body: object, isWrite: boolean, signal?: AbortSignal): Promise<T> {
    const call = this.calls.begin(signal);
    try {
      return await this.onAnyEndpoint(call, isWrite, async (endpoint) => {
        const response = await this.post(call, endpoint, path, body, await this.authorization(call, endpoint), isWrite);
        return readMessage<T>(call, endpoint, response, isWrite);
      });
    } finally {
      call.end();
    }
  }

  /** Starts a streaming call. The caller reads the response under its own time limits. */
  stream(call: Call, path: string, body: object): Promise<{ endpoint: Endpoint; response: IncomingMessage }> {
    return this.onAnyEndpoint(call, false, async (endpoint) => {
      const token = await this.authorization(call, endpoint);
      return { endpoint, response: await this.post(call, endpoint, path, body, token, false) };
    });
  }

  /** Later calls start with the next endpoint, on new connections. */
  avoid(endpoint: Endpoint): void {
    dropIdleSockets(endpoint.agent);
    if (this.endpoints[this.preferred] === endpoint) this.preferred = (this.preferred + 1) % this.endpoints.length;
  }

  /** Forgets a token that etcd refused. Returns whether a new one could help. */
  renewToken(): boolean {
    this.token = undefined;
    return this.auth !== undefined;
  }

  close(): void {
    this.calls.close();
    for (const { agent } of this.endpoints) agent.destroy();
  }

  private async onAnyEndpoint<T>(call: Call, isWrite: boolean, work: (endpoint: Endpoint) => Promise<T>): Promise<T> {
    const { endpoints, calls } = this;
    const deadline = calls.clock.now() + this.timeoutMs;
    const untried = [...endpoints.slice(this.preferred), ...endpoints.slice(0, this.preferred)];
    const failures: DeploywrightError[] = [];
    for (let endpoint, repeated = false; (endpoint = untried[0]);) {
      const token = this.token;
      try {
        // A silent endpoint gets only its share of the time, so that the others get a turn.
        call.limit(Math.max(1, (deadline - calls.clock.now()) / untried.length));
        return await work(endpoint);
      } catch (thrown) {
        if (call.cancelled) throw thrown;
        const error = thrown instanceof TransportError ? thrown.explain(endpoint.name, isWrite) : thrown;
        const isStaleToken = hasReason(error, "Unauthorized") && token !== undefined;
        const isStaleSocket = thrown instanceof TransportError && thrown.facts.reusedSocket === true && !isWrite;
        if (hasReason(error, "Unauthorized") && (token === undefined || this.token === token)) this.renewToken();
        if (isStaleSocket) dropIdleSockets(endpoint.agent);
        if ((isStaleToken || isStaleSocket) && !repeated) {
          repeated = true;
          continue;
        }
        if (hasReason(error, "UnknownOutcome", "ServiceUnavailable", "Timeout")) this.avoid(endpoint);
        if (!hasReason(error, "ServiceUnavailable", "Timeout")) throw error;
        failures.push(error);
        untried.shift();
      }
    }
    const last = failures.at(-1)!;
    throw new DeploywrightError(last.reason, failures.map(({ message }) => message).join("; "), last);
  }

  private async post(
    call: Call,
    endpoint: Endpoint,
    path: string,
    body: object,
    token: string | undefined,
    isWrite: boolean,
  ): Promise<IncomingMessage> {
    const headers = token === undefined ? HEADERS : { ...HEADERS, authorization: token };
    const request = { method: "POST", path, headers, body: JSON.stringify(body), isWrite };
    const response = await send(call, endpoint.address, endpoint.agent, request);
    if (response.statusCode === 200) return response;
    const text = await readText(call, response);
    throw refusalOf(endpoint.name, response.statusCode ?? 0, parseJson(text) ?? text, isWrite);
  }

  /** Concurrent calls share one login, which costs etcd a password hash. */
  private async authorization(call: Call, endpoint: Endpoint): Promise<string | undefined> {
    if (!this.auth) return undefined;
    call.sent = false;
    call.throwIfInterrupted();
    const token = (this.token ??= this.logIn(endpoint, this.auth));
    try {
      return await call.race(token);
    } catch (error) {
      if (this.token === token && !call.cancelled) this.token = undefined;
      throw error;
    }
  }

  // A call of its own, so that one caller's abort does not fail the others, nor its failure pass for a lost write.
  private async logIn(
    endpoint: Endpoint,
    { username, password }: { username: string; password: string },
  ): Promise<string | undefined> {
    const call = this.calls.begin();
    try {
      call.limit(this.timeoutMs);
      const response = await this.post(
        call,
        endpoint,
        "/v3/auth/authenticate",
        { name: username, password },
        undefined,
        false,
      );
      return (await readMessage<{ token?: string }>(call, endpoint, response, false)).token;
    } catch (error) {
      // As etcd's own client does, so that credentials can be rolled out before authentication is turned on.
      if (hasReason(error, "Unauthorized") && error.message.includes("authentication is not enabled")) return undefined;
      throw error instanceof TransportError ? error.explain(endpoint.name, false) : error;
    } finally {
      call.end();
    }
  }
}

async function readMessage<T>(call: Call, endpoint: Endpoint, response: IncomingMessage, isWrite: boolean): Promise<T> {
  const message = parseJson(await readText(call, response));
  if (isObject(message) && isObject(message.header)) return message as T;
  throw refusalOf(endpoint.name, 200, "something that is not an etcd v3 reply", isWrite);
}
