import {
  annotationOf,
  DEPLOYMENT_ANNOTATIONS,
  DEPLOYMENT_CONFIG,
  type DeploymentConfig,
  deploymentPhase,
  type KubeObject,
  REPLICATION_CONTROLLER,
  type ReplicationController,
} from "@deploywright/model";
import type { Client, Deleter, Lister, Watcher } from "@deploywright/operations";
import { type Collection, createCollection } from "./collection.js";

/** Typed access to DeploymentConfigs and their deployments. */
export interface Registry {
  /** Field selectors take `metadata.name`, `metadata.namespace` and `name`. */
  readonly deploymentConfigs: Collection<DeploymentConfig>;
  /** The ReplicationControllers. Field selectors also take `status`, the deployment's phase. */
  readonly deployments: Collection<ReplicationController>;
}

/** A registry over any client. The fields that it adds to selectors work the same on each. */
export function createRegistry(client: Client & Deleter & Lister & Watcher): Registry {
  return {
    deploymentConfigs: createCollection(client, DEPLOYMENT_CONFIG, {}),
    deployments: createCollection(client, REPLICATION_CONTROLLER, { status: phaseOf }),
  };
}

/** A ReplicationController that is no config's deployment has no phase. */
function phaseOf(controller: KubeObject): string {
  const isDeployment = [DEPLOYMENT_ANNOTATIONS.phase, DEPLOYMENT_ANNOTATIONS.configName].some((key) =>
    annotationOf(controller, key),
  );
  return isDeployment ? deploymentPhase(controller) : "";
}
