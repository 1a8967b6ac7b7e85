import {
  DeploywrightError,
  findLargeInteger,
  hasReason,
  type KubeObject,
  type ObjectInput,
  type Query,
  redactError,
  type Ref,
  toWire,
} from "@deploywright/model";
import { understandError, type Verb } from "../port/host-error.js";
import {
  type DeleteOptions,
  type Deleter,
  DIRECT_FIELD_MANAGER,
  type GetOptions,
  type ListOptions,
  type Page,
  type TypedPorts,
  type WriteOptions,
} from "../port/ports.js";
import { onlyControlled } from "../port/read.js";
import { aboutTarget, assertTarget, checkedSegment, type Target, unknownKind } from "../port/target.js";
import { assertNoDryRun } from "../port/write.js";
import { canIntercept, intercept, type KubernetesObjectApiLike } from "./interception.js";
import { toModelSpelling, toWireSpelling } from "./spelling.js";

/** The ports that a `KubernetesObjectApi` can serve: it has no watch and no status subresource. */
export type ObjectApiClient = Pick<TypedPorts, "get" | "create" | "update" | "list" | "keepsLargeIntegers"> & Deleter;

// What the server says of a URL that it does not serve. client-node remembers a kind after its CRD is gone.
const UNSERVED = /404 page not found|could not find the requested resource/;

/**
 * A client over a `KubernetesObjectApi` that the host already holds. It translates the models' spellings (`_from`),
 * and refuses a write in which client-node's serializer would lose a field.
 *
 * It has no deadline, retries or connection reuse, and network errors pass through unchanged: pass a `signal`.
 * Give it the real instance. On a wrapper or a stand-in it can only translate spellings.
 */
export function fromKubernetesObjectApi(api: KubernetesObjectApiLike): ObjectApiClient {
  if (typeof api?.read !== "function") {
    throw new DeploywrightError(
      "BadRequest",
      "fromKubernetesObjectApi takes a KubernetesObjectApi of @kubernetes/client-node",
    );
  }

  async function write(verb: "create" | "update", input: ObjectInput, options: WriteOptions = {}): Promise<KubeObject> {
    assertNoDryRun(options);
    const { fieldManager = DIRECT_FIELD_MANAGER, signal } = options;
    assertTarget(input);
    const object = fromModel(input);
    const { namespace, name } = object.metadata ?? {};
    const target = { apiVersion: object.apiVersion, kind: object.kind, namespace, name };
    const call = { verb, signal, isWrite: true, about: object, expected: target };
    const send = async () => {
      if (verb === "update") checkedSegment(name, "metadata.name");
      const storedText =
        verb === "update" && canIntercept(api) && findLargeInteger(object) ? await readText(target, signal) : undefined;
      const method = verb === "create" ? "create" : "replace";
      return intercept(api, { ...call, storedText })[method](
        toModelSpelling(object),
        undefined,
        undefined,
        fieldManager,
      );
    };
    return fromModel(await run(verb, target, signal, send, object));
  }

  async function readText(ref: Ref, signal: AbortSignal | undefined): Promise<string | undefined> {
    let stored: string | undefined;
    await intercept(api, { verb: "get", signal, expected: ref, onReply: (text) => (stored = text) }).read(
      headerOf(ref),
    );
    return stored;
  }

  const client = {
    keepsLargeIntegers: canIntercept(api),
    async get(ref: Ref, { signal }: GetOptions = {}) {
      try {
        return fromModel(
          await run("get", ref, signal, () =>
            intercept(api, { verb: "get", signal, expected: ref }).read(headerOf(ref)),
          ),
        );
      } catch (error) {
        if (hasReason(error, "NotFound")) return undefined;
        throw error;
      }
    },
    create: (object: ObjectInput, options?: WriteOptions) => write("create", object, options),
    update: (object: ObjectInput, options?: WriteOptions) => write("update", object, options),
    async delete(ref: Ref, options: DeleteOptions = {}) {
      assertNoDryRun(options);
      const { uid, resourceVersion, propagation, signal } = options;
      // With a body, the server ignores options in the URL.
      const body = { preconditions: { uid, resourceVersion }, propagationPolicy: propagation };
      const _ = undefined;
      await run("delete", ref, signal, () =>
        intercept(api, { verb: "delete", signal, isWrite: true, expected: ref }).delete(
          headerOf(ref),
          _,
          _,
          _,
          _,
          propagation,
          body,
        ),
      );
    },
    list: (query: Query, options?: ListOptions) => list(api, query, options),
  };
  return client as ObjectApiClient;
}

async function list(api: KubernetesObjectApiLike, query: Query, options: ListOptions = {}): Promise<Page> {
  assertTarget(query);
  const { apiVersion, kind, namespace, fieldSelector, labelSelector } = query;
  const { limit, signal } = options;
  if (!options.continue && Number(options.resourceVersion) > 0) {
    const message = "KubernetesObjectApi cannot list as of a resourceVersion. Use createKubernetesClient.";
    throw aboutTarget(query, new DeploywrightError("Unsupported", message));
  }
  const _ = undefined;
  const { items, metadata } = (await run("list", query, signal, () =>
    intercept(api, { verb: "list", signal }).list(
      apiVersion,
      kind,
      namespace,
      _,
      _,
      _,
      fieldSelector,
      labelSelector,
      limit,
      options.continue,
    ),
  )) as { items?: object[] | null; metadata?: { resourceVersion?: string; continue?: string; _continue?: string } };
  if (items === undefined)
    throw aboutTarget(query, new DeploywrightError("InternalError", "the server's reply is not a list"));
  const token = metadata?.continue ?? metadata?._continue;
  const page = {
    items: (items ?? []).map((item) => toWireSpelling({ apiVersion, kind, ...toWire(item) } as KubeObject)),
    resourceVersion: metadata?.resourceVersion ?? "",
    ...(token ? { continue: token } : {}),
  };
  return onlyControlled(page, options);
}

const fromModel = (model: object): KubeObject => toWireSpelling(toWire(model) as KubeObject);

function headerOf({ apiVersion, kind, namespace, name }: Ref): object {
  return {
    apiVersion,
    kind,
    metadata: { name: checkedSegment(name, "metadata.name"), ...(namespace ? { namespace } : {}) },
  };
}

async function run<T>(
  verb: Verb,
  target: Target,
  signal: AbortSignal | undefined,
  call: () => Promise<T>,
  sent?: KubeObject,
): Promise<T> {
  assertTarget(target);
  signal?.throwIfAborted();
  try {
    if (target.namespace) checkedSegment(target.namespace, "metadata.namespace");
    return await call();
  } catch (thrown) {
    signal?.throwIfAborted();
    const error = redactError(understandError(thrown, verb), sent);
    if (!(error instanceof DeploywrightError)) throw error;
    if (hasReason(error, "NotFound", "ServiceUnavailable") && UNSERVED.test(error.message))
      throw aboutTarget(target, unknownKind(target));
    throw aboutTarget(target, error);
  }
}
