import { DeploywrightError, formatPath, type KubeObject } from "@deploywright/model";
import { unknownKind } from "../port/target.js";
import { findLoss } from "./loss.js";

/** The part of @kubernetes/client-node's `KubernetesObjectApi` that the adapter calls. */
export interface KubernetesObjectApiLike {
  read(spec: object): Promise<object>;
  create(spec: object, pretty?: string, dryRun?: string, fieldManager?: string): Promise<object>;
  replace(spec: object, pretty?: string, dryRun?: string, fieldManager?: string): Promise<object>;
  delete(
    spec: object,
    pretty?: string,
    dryRun?: string,
    gracePeriodSeconds?: number,
    orphanDependents?: boolean,
    propagationPolicy?: string,
    body?: object,
  ): Promise<unknown>;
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
type Request = { getBody(): unknown; setSignal?(signal: AbortSignal): void };
type Response = { httpStatusCode: number; body: { text(): Promise<string> } };

/** The methods that the class leaves to subclasses. */
interface Protected {
  specUriPath(spec: Spec, action: string): Promise<string>;
  requestPromise(request: Request, ...rest: unknown[]): Promise<unknown>;
  processResponse(response: Response, ...rest: unknown[]): Promise<unknown>;
}

/**
 * `api` for one call, as a subclass would change it: names keep their case, replies stay raw JSON, and a request that
 * lacks part of `meant` is not sent. Only the serializer's real output tells what this version of it would lose.
 */
export function intercept(
  api: KubernetesObjectApiLike,
  signal: AbortSignal | undefined,
  meant?: KubeObject,
): KubernetesObjectApiLike {
  const base = api as KubernetesObjectApiLike & Protected;
  const overrides: Protected = {
    async specUriPath(spec, action) {
      const path = await base.specUriPath(spec, action).catch((error: unknown) => {
        throw isUnknownKind(error) ? unknownKind(spec) : error;
      });
      if (action === "create" || action === "list") return path;
      return path.slice(0, path.lastIndexOf("/") + 1) + encodeURIComponent(spec.metadata.name ?? "");
    },
    requestPromise(request, ...rest) {
      signal?.throwIfAborted();
      if (signal) request.setSignal?.(signal);
      if (meant) assertNothingLost(meant, request.getBody());
      return base.requestPromise.call(this, request, ...rest);
    },
    async processResponse(response, ...rest) {
      if (response.httpStatusCode < 200 || response.httpStatusCode > 299)
        return base.processResponse(response, ...rest);
      const text = await response.body.text();
      try {
        return JSON.parse(text) as unknown;
      } catch {
        throw new DeploywrightError("InternalError", "the server's reply is not JSON");
      }
    },
  };
  // A wrapper or a test's fake has no serializer of its own to guard.
  if (Object.keys(overrides).some((method) => !(method in api))) return api;
  return Object.assign(Object.create(api) as KubernetesObjectApiLike, overrides);
}

function assertNothingLost(meant: KubeObject, body: unknown): void {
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
