import { DeploywrightError, formatPath, restoreDigits } from "@deploywright/model";
import { type Asked, readReply } from "../port/reply.js";
import { unknownKind } from "../port/target.js";
import { findLoss } from "./loss.js";

/** The part of @kubernetes/client-node's `KubernetesObjectApi` that the adapter calls. */
export interface KubernetesObjectApiLike {
  /** Serves `get`. */
  read(spec: object): Promise<object>;
  /** Serves `create`. */
  create(spec: object, pretty?: string, dryRun?: string, fieldManager?: string): Promise<object>;
  /** Serves `update`. */
  replace(spec: object, pretty?: string, dryRun?: string, fieldManager?: string): Promise<object>;
  /** Serves `delete`. The preconditions and the propagation go in `body`. */
  delete(
    spec: object,
    pretty?: string,
    dryRun?: string,
    gracePeriodSeconds?: number,
    orphanDependents?: boolean,
    propagationPolicy?: string,
    body?: object,
  ): Promise<unknown>;
  /** Serves `list`, a page at a time. */
  list(
    apiVersion: string,
    kind: string,
    namespace?: string,
    pretty?: string,
    exact?: boolean,
    exportt?: boolean,
    fieldSelector?: string,
    labelSelector?: string,
    limit?: number,
    continueToken?: string,
  ): Promise<object>;
}

type Spec = { apiVersion: string; kind: string; metadata: { name?: string } };
type Request = { getBody(): unknown; setBody(body: string): void; setSignal?(signal: AbortSignal): void };
type Response = { httpStatusCode: number; body: { text(): Promise<string> } };
type Resource = { name: string; kind: string; verbs?: string[] };

/** The members that the class leaves to subclasses. */
interface Protected {
  apiVersionResourceCache?: Record<string, { resources?: Resource[] } | undefined>;
  resource(apiVersion: string, kind: string): Promise<Resource | undefined>;
  specUriPath(spec: Spec, action: string): Promise<string>;
  requestPromise(request: Request, ...rest: unknown[]): Promise<unknown>;
  processResponse(response: Response, ...rest: unknown[]): Promise<unknown>;
}

/** One call through client-node. */
export type Intercepted = Asked & {
  signal: AbortSignal | undefined;
  /** The text of the stored object, whose integers past 2^53 the request must keep. */
  storedText?: string | undefined;
  /** Gets the text of a successful reply. */
  onReply?(text: string): void;
};

/** Whether `api` is the real class. A wrapper or a test's fake has no serializer of its own to guard. */
export const canIntercept = (api: KubernetesObjectApiLike): boolean =>
  ["specUriPath", "requestPromise", "processResponse"].every((method) => method in api);

/**
 * `api` for one call, as a subclass would change it: names keep their case, replies stay raw JSON, and a request that
 * lacks part of its object is not sent. Only the serializer's real output tells what this version of it would lose.
 */
export function intercept(api: KubernetesObjectApiLike, call: Intercepted): KubernetesObjectApiLike {
  if (!canIntercept(api)) return api;
  const base = api as KubernetesObjectApiLike & Protected;
  const { signal, about, storedText } = call;
  const overrides: Omit<Protected, "resource"> = {
    async specUriPath(spec, action) {
      const path = await withStoringResources(base)
        .specUriPath(spec, action)
        .catch((error: unknown) => {
          throw isUnknownKind(error) ? unknownKind(spec) : error;
        });
      if (action === "create" || action === "list") return path;
      return path.slice(0, path.lastIndexOf("/") + 1) + encodeURIComponent(spec.metadata.name ?? "");
    },
    requestPromise(request, ...rest) {
      signal?.throwIfAborted();
      if (signal) request.setSignal?.(signal);
      if (about) assertNothingLost(about, request.getBody());
      if (storedText) request.setBody(restoreDigits(String(request.getBody()), storedText));
      return base.requestPromise.call(this, request, ...rest);
    },
    async processResponse(response) {
      const text = await response.body.text();
      const body = readReply({ status: response.httpStatusCode, text }, call);
      call.onReply?.(text);
      return body;
    },
  };
  return Object.assign(Object.create(api) as KubernetesObjectApiLike, overrides);
}

/** client-node takes the first resource of a kind, which may be one that only answers a POST. */
function withStoringResources(base: Protected): Protected {
  async function resource(apiVersion: string, kind: string): Promise<Resource | undefined> {
    const first = await base.resource(apiVersion, kind);
    const stores = (other: Resource) =>
      other.kind === kind && !other.name.includes("/") && other.verbs?.includes("get");
    return base.apiVersionResourceCache?.[apiVersion]?.resources?.find(stores) ?? first;
  }
  return Object.assign(Object.create(base) as Protected, { resource });
}

function assertNothingLost(meant: object, body: unknown): void {
  const lost = findLoss(meant, JSON.parse(String(body)));
  if (!lost) return;
  const field = formatPath(lost);
  const message = `client-node's serializer would drop ${field}, so nothing was sent. If the field is right, use createKubernetesClient from deploywright/kubernetes, or a newer client-node.`;
  throw new DeploywrightError("Invalid", message, { field });
}

function isUnknownKind(error: unknown): boolean {
  const { code, message } = (error ?? {}) as { code?: unknown; message?: unknown };
  return code === 404 || String(message).startsWith("Unrecognized API version and kind");
}
