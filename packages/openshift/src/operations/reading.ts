import { type ImageStream, imageStreamRefs } from "@deploywright/deployment-config";
import {
  DEPLOYMENT_CONFIG,
  DEPLOYMENT_LABELS,
  type DeploymentConfig,
  DeploywrightError,
  describeRef,
  getIn,
  isObject,
  type KubeObject,
  labelValueProblem,
  REPLICATION_CONTROLLER,
  type ReplicationController,
} from "@deploywright/model";
import {
  assertNoDryRun,
  type Client,
  type GetOptions,
  listAll,
  type Lister,
  readObject,
  type StatusWriter,
  writeObject,
  type WriteOptions,
} from "@deploywright/operations";

/** A DeploymentConfig by name: a Ref will do, and so will the config itself. */
export type ConfigTarget = { namespace?: string; name: string } | { metadata: { namespace?: string; name: string } };

/** Sends one write, with only the options that a write takes. */
export async function save<Method extends "create" | "update" | "updateStatus", T extends KubeObject>(
  client: Pick<Client & StatusWriter, Method>,
  method: Method,
  object: T,
  options: WriteOptions,
): Promise<T> {
  assertNoDryRun(options);
  const { fieldManager, signal } = options;
  return (await writeObject(client, method, object, { fieldManager, signal })) as T;
}

export function configRefOf(target: ConfigTarget) {
  const holder = isObject(getIn(target, ["metadata"])) ? getIn(target, ["metadata"]) : target;
  const namespace = getIn(holder, ["namespace"]);
  const name = getIn(holder, ["name"]);
  if (typeof name === "string" && name && typeof namespace === "string" && namespace)
    return { ...DEPLOYMENT_CONFIG, namespace, name };
  throw new DeploywrightError(
    "BadRequest",
    "Name the DeploymentConfig as { namespace, name }, or pass the object itself.",
  );
}

/** The stored config, past any cache. Throws if there is none. */
export async function readConfig(
  client: Pick<Client, "get">,
  target: ConfigTarget,
  signal?: AbortSignal,
): Promise<DeploymentConfig> {
  const ref = configRefOf(target);
  const config = await readObject<DeploymentConfig>(client, ref, { fresh: true, signal });
  if (!config) throw new DeploywrightError("NotFound", `${describeRef(ref)} does not exist.`);
  return config;
}

/** The ReplicationControllers that carry a config's label. */
export async function listLabelled(
  client: Lister,
  { metadata }: DeploymentConfig,
  signal?: AbortSignal,
): Promise<ReplicationController[]> {
  // Nothing can carry a name that is no label value, and a server would refuse the selector.
  if (labelValueProblem(metadata.name) !== undefined) return [];
  const query = {
    ...REPLICATION_CONTROLLER,
    namespace: metadata.namespace,
    labelSelector: `${DEPLOYMENT_LABELS.configName}=${metadata.name}`,
  };
  return (await listAll<ReplicationController>(client, query, { signal })).items;
}

/** Those of a config's image streams that exist. */
export async function readStreams(
  client: Pick<Client, "get">,
  config: DeploymentConfig,
  manual: boolean,
  options: GetOptions,
): Promise<ImageStream[]> {
  const streams: ImageStream[] = [];
  for (const ref of imageStreamRefs(config, { manual })) {
    const stream = await readObject<ImageStream>(client, ref, options);
    if (stream) streams.push(stream);
  }
  return streams;
}
