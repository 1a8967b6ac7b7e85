import { DeploywrightError, describeInput, getIn, type KubeObject, quote } from "@deploywright/model";
import type { ClusterClient, DryRunner, Logger, Patcher, Ports, WriteOptions } from "@deploywright/operations";
import { createApiServer, type StoreOptions } from "./api-server.js";
import type { Backend } from "./backend/backend.js";
import type { User } from "./context/hooks.js";
import type { Api, PutRequest } from "./context/request.js";

export type EveryPort = Omit<ClusterClient, "close">;

/** Every port, with the API server's semantics, over a key-value back end. Closing the client closes the back end. */
export function createStoreClient(backend: Backend, options: StoreOptions = {}): ClusterClient {
  const server = createApiServer(backend, options);
  return { ...portsOver(server, { logger: options.logger }), close: server.close };
}

/** The ports as one user's requests. Warnings go to the logger, but for a dry run's, which it returns. */
export function portsOver(api: Api, caller: { user?: User | undefined; logger?: Logger | undefined } = {}): EveryPort {
  const { user, logger } = caller;
  const logWarning = (subject: unknown) => (warning: string) =>
    logger?.warn({ object: describeInput(subject) }, warning);

  async function put(request: PutRequest, options: WriteOptions = {}): Promise<KubeObject> {
    if (!request.dryRun) refuseDryRunFlag(options);
    const { fieldManager, signal } = options;
    return (await api.handle({ onWarning: logWarning(request.body), ...request, user, fieldManager, signal })).object!;
  }

  const ports: Ports & Patcher & DryRunner = {
    keepsLargeIntegers: true,
    get: async (target, { fresh, signal } = {}) =>
      (await api.handle({ verb: "get", target, fresh, user, signal })).object,
    async list(target, { limit, continue: token, controlledBy, resourceVersion, signal } = {}) {
      const how = { limit, continue: token, controlledBy, resourceVersion, user, signal };
      return (await api.handle({ verb: "list", target, ...how })).page!;
    },
    watch: (target, { resourceVersion, onHealth, signal } = {}) =>
      api.watch({ verb: "watch", target, resourceVersion, onHealth, user, signal }),
    create: (body, options) => put({ verb: "create", body }, options),
    update: (body, options) => put({ verb: "update", body }, options),
    updateStatus: (body, options) => put({ verb: "update", subresource: "status", body }, options),

    async patch(target, body, options) {
      refuseDryRunFlag(options);
      const { type, fieldManager, force, subresource, signal } = options ?? {};
      const onWarning = logWarning({ kind: getIn(target, ["kind"]), metadata: target });
      const how = { type, fieldManager, force, subresource, user, signal, onWarning };
      return (await api.handle({ verb: "patch", target, body, ...how })).object!;
    },

    async delete(target, options = {}) {
      refuseDryRunFlag(options);
      const { uid, resourceVersion, propagation, signal } = options;
      await api.handle({ verb: "delete", target, uid, resourceVersion, propagation, user, signal });
    },

    async dryRun(verb, body, options) {
      if (verb !== "create" && verb !== "update") {
        const message = `dryRun takes "create" or "update", not ${quote(String(verb))}`;
        throw new DeploywrightError("BadRequest", message, { field: "verb" });
      }
      const warnings: string[] = [];
      const object = await put({ verb, body, dryRun: true, onWarning: (warning) => warnings.push(warning) }, options);
      return { object, warnings };
    },
  };
  // Which type an object has is for the caller to say.
  return ports as EveryPort;
}

/** Whoever passes such a flag expects no write. */
function refuseDryRunFlag(options: unknown): void {
  if (!getIn(options, ["dryRun"])) return;
  const message = "a client's writes have no option dryRun, and nothing was written. Use client.dryRun(verb, object).";
  throw new DeploywrightError("BadRequest", message, { field: "dryRun" });
}
