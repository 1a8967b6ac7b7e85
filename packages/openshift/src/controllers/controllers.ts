import {
  controllerOf,
  DEPLOYMENT_CONFIG,
  DEPLOYMENT_LABELS,
  type DeploymentConfig,
  getOwn,
  hasReason,
  type KubeObject,
  refOf,
  REPLICATION_CONTROLLER,
} from "@deploywright/model";
import type { Ports } from "@deploywright/operations";
import {
  type Controller,
  type ControllerOptions,
  createController,
  type ObjectKey,
  runControllers,
  type WatchedKind,
} from "@deploywright/runtime";
import type { PassResult } from "../operations/carry-out.js";
import {
  type DeployerOptions,
  syncDeployer,
  syncDeploymentConfig,
  syncImageChanges,
  syncTriggers,
} from "../operations/passes.js";

/** Options of the DeploymentConfig controllers. */
export type DeploymentConfigControllerOptions = Pick<ControllerOptions, "clock" | "logger" | "metrics" | "onError"> & {
  /** The cluster that holds the configs. The controllers share their watches on it. */
  readonly client: Ports;
  /** The one namespace whose configs they look after. Default: all. Image streams are read wherever they are. */
  readonly namespace?: string;
  /** How many configs each controller works on at once. Default: 4. */
  readonly concurrency?: number;
  /** The namespaces, besides a config's own, into which its `tagImages` hooks may write. Default: none. */
  readonly taggableNamespaces?: readonly string[];
};

type SyncFunction = (client: Ports, config: DeploymentConfig, options: DeployerOptions) => Promise<PassResult>;

// A rollout's timeouts are checked between retries, so those stay frequent.
const BACKOFF = { maxDelayMs: 30_000 };

function controllerFor(
  name: string,
  pass: SyncFunction,
  watches: WatchedKind<DeploymentConfig>[],
  options: DeploymentConfigControllerOptions,
): Controller {
  const { client, namespace, concurrency = 4, taggableNamespaces, clock, logger, metrics, onError } = options;
  return createController<DeploymentConfig>({
    client,
    name,
    concurrency,
    watches,
    clock,
    logger,
    metrics,
    onError,
    for: { ...DEPLOYMENT_CONFIG, namespace },
    backoff: BACKOFF,
    async reconcile(config, { client, clock, logger, signal }) {
      try {
        const { requeueAfterMs } = await pass(client, config, { now: clock.now(), taggableNamespaces, logger, signal });
        return { requeueAfterMs };
      } catch (error) {
        // The four write to the same objects, so lost races are routine. The winner's write wakes this one again.
        if (hasReason(error, "Conflict", "AlreadyExists")) return { requeueAfterMs: 1000 };
        // Losing a race to the config's deletion is no failure. Any other 404 is, such as a CRD without a status.
        if (hasReason(error, "NotFound") && !(await client.get(refOf(config), { fresh: true }))) return undefined;
        throw error;
      }
    },
  });
}

/** The configs that a ReplicationController concerns: by its label, by its owner, and by the name that it takes up. */
function configsOf(deployment: KubeObject): ObjectKey[] {
  const { namespace, name, labels } = deployment.metadata;
  const owner = controllerOf(deployment);
  const names = [
    getOwn(labels, DEPLOYMENT_LABELS.configName),
    owner?.kind === DEPLOYMENT_CONFIG.kind ? owner.name : undefined,
    /^(.+)-\d+$/.exec(name)?.[1],
  ];
  return [...new Set(names)].flatMap((name) => (name ? [{ namespace, name }] : []));
}

function deployments({ namespace }: DeploymentConfigControllerOptions): WatchedKind<DeploymentConfig> {
  return { query: { ...REPLICATION_CONTROLLER, namespace }, map: configsOf };
}

function deployerPods({ namespace }: DeploymentConfigControllerOptions): WatchedKind<DeploymentConfig> {
  return {
    query: { apiVersion: "v1", kind: "Pod", namespace, labelSelector: DEPLOYMENT_LABELS.deployerPodFor },
    map({ metadata }) {
      const name = getOwn(metadata.labels, DEPLOYMENT_LABELS.deployerPodFor)?.replace(/-\d+$/, "");
      return name ? [{ namespace: metadata.namespace, name }] : [];
    },
  };
}

/** The controller that writes image streams' current images into the configs that follow them. */
export function createImageChangeController(options: DeploymentConfigControllerOptions): Controller {
  return controllerFor("deploymentconfig-images", syncImageChanges, [], options);
}

/** The controller that starts a config's next version when `canTrigger` says so. */
export function createTriggerController(options: DeploymentConfigControllerOptions): Controller {
  return controllerFor(
    "deploymentconfig-triggers",
    syncTriggers,
    [{ ...deployments(options), skipStatusChanges: true }],
    options,
  );
}

/** The controller that creates, cancels, scales and prunes a config's deployments, and writes its status. */
export function createDeploymentConfigController(options: DeploymentConfigControllerOptions): Controller {
  return controllerFor("deploymentconfig", syncDeploymentConfig, [deployments(options)], options);
}

/** The controller that carries rollouts out, in place of OpenShift's deployer pods. */
export function createDeployerController(options: DeploymentConfigControllerOptions): Controller {
  return controllerFor(
    "deploymentconfig-deployer",
    syncDeployer,
    [deployments(options), deployerPods(options)],
    options,
  );
}

/** All four controllers, not yet running. They share their watches. */
export function createDeploymentConfigControllers(options: DeploymentConfigControllerOptions): Controller[] {
  return [
    createImageChangeController,
    createTriggerController,
    createDeploymentConfigController,
    createDeployerController,
  ].map((create) => create(options));
}

/**
 * Runs all four controllers until the signal aborts, and resolves once they have stopped. If one cannot run, the others
 * stop too, and it rejects. Never run them against OpenShift, whose own controllers would fight them.
 */
export async function runDeploymentConfigControllers(
  options: DeploymentConfigControllerOptions & {
    /** Aborting it stops the controllers. */
    readonly signal: AbortSignal;
  },
): Promise<void> {
  await runControllers(createDeploymentConfigControllers(options), options.signal);
}
