import {
  namedConfig,
  planDeployer,
  planDeploymentConfig,
  planTriggers,
  podsToObserve,
  type Refusal,
  resolveImages,
  validateDeploymentConfig,
} from "@deploywright/deployment-config";
import {
  type DeploymentConfig,
  isLeft,
  type ObjectInput,
  type Pod,
  REPLICATION_CONTROLLER,
  type ReplicationController,
  unwrap,
} from "@deploywright/model";
import {
  type Client,
  type Deleter,
  listAll,
  type Lister,
  readObject,
  type StatusWriter,
} from "@deploywright/operations";
import { carryOut, type PassOptions, type PassResult } from "./carry-out.js";
import { listLabelled, readStreams, save } from "./reading.js";

// Each takes a stored config, and rejects with Conflict if what it read was out of date: read again, and run it again.

/** One pass of the image change controller: gives a config the current images of its automatic triggers. */
export async function syncImageChanges<C extends ObjectInput>(
  client: Pick<Client, "get" | "update">,
  input: C,
  options: PassOptions = {},
): Promise<PassResult> {
  const config = namedConfig(input);
  if (config.metadata.deletionTimestamp || isLeft(validateDeploymentConfig(config))) return { changed: false };
  const streams = await readStreams(client, config, false, { triggerSource: true, signal: options.signal });
  const { changed, config: resolved } = unwrap(resolveImages(config, streams));
  if (changed) await save(client, "update", resolved, options);
  return { changed };
}

/** One pass of the trigger controller. Unlike `processTriggers`, it is quiet while there is nothing that it can do. */
export async function syncTriggers<C extends ObjectInput>(
  client: Lister & StatusWriter,
  input: C,
  options: PassOptions = {},
): Promise<PassResult> {
  const config = namedConfig(input);
  const [raise] = planTriggers({ config, deployments: await listLabelled(client, config, options.signal) }).actions;
  if (raise?.type !== "updateStatus") return { changed: false };
  await save(client, "updateStatus", raise.object, options);
  return { changed: true };
}

/** The ports that the config controller and the deployer use. */
export type RolloutClient = Client & Lister & Deleter & StatusWriter;

/** One pass of the config controller: see `planDeploymentConfig`. */
export async function syncDeploymentConfig<C extends ObjectInput>(
  client: RolloutClient,
  input: C,
  options: PassOptions = {},
): Promise<PassResult> {
  const config = namedConfig(input);
  const query = { ...REPLICATION_CONTROLLER, namespace: config.metadata.namespace };
  const { items: deployments } = await listAll<ReplicationController>(client, query, options);
  const { now = Date.now() } = options;
  return carryOut(client, config, (refusal) => planDeploymentConfig({ config, deployments, refusal }, now), options);
}

/** Options of {@link syncDeployer}. */
export type DeployerOptions = PassOptions & {
  /** The namespaces, besides a config's own, into which its `tagImages` hooks may write. Default: none. */
  taggableNamespaces?: readonly string[];
};

/** One pass of the deployer: see `planDeployer`. */
export async function syncDeployer<C extends ObjectInput>(
  client: RolloutClient,
  input: C,
  options: DeployerOptions = {},
): Promise<PassResult> {
  const config = namedConfig(input);
  if (config.metadata.deletionTimestamp) return { changed: false };
  const deployments = await listLabelled(client, config, options.signal);
  const pods = await readPods(client, config, deployments, options.signal);
  const { now = Date.now(), taggableNamespaces } = options;
  const decide = (refusal?: Refusal) => planDeployer({ config, deployments, pods, refusal, taggableNamespaces }, now);
  return carryOut(client, config, decide, options);
}

const POD = { apiVersion: "v1", kind: "Pod" };

async function readPods(
  client: Pick<Client, "get"> & Lister,
  config: DeploymentConfig,
  deployments: ReplicationController[],
  signal: AbortSignal | undefined,
): Promise<Pod[]> {
  const { namespace } = config.metadata;
  const { labelSelectors, names } = podsToObserve({ config, deployments });
  let pods: Pod[] = [];
  for (const labelSelector of labelSelectors) {
    pods = pods.concat((await listAll<Pod>(client, { ...POD, namespace, labelSelector }, { signal })).items);
  }
  for (const name of names) {
    if (pods.some(({ metadata }) => metadata.name === name)) continue;
    // A missing pod can fail a rollout, so a cache's word is not enough.
    const pod = await readObject<Pod>(client, { ...POD, namespace, name }, { fresh: true, signal });
    if (pod) pods.push(pod);
  }
  return pods;
}
