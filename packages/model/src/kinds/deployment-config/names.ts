import type { Ref } from "../../object/object.js";
import {
  DEPLOYMENT_CONFIG,
  type DeploymentConfig,
  latestVersionOf,
  REPLICATION_CONTROLLER,
} from "./deployment-config.js";

/** As much of a DeploymentConfig as names one of its versions. */
export type VersionedName = { metadata: { name: string; namespace?: string }; status?: { latestVersion?: number } };

/** The name of the deployment of one of a config's versions, by default its latest: `web-3`. */
export function deploymentNameFor(config: VersionedName, version: number = latestVersionOf(config)): string {
  return `${config.metadata.name}-${version}`;
}

/** A config and its latest version as logs name them: `prod/web:3`. */
export function labelForDeploymentConfig(config: VersionedName): string {
  const { namespace, name } = config.metadata;
  return `${namespace ? `${namespace}/` : ""}${name}:${latestVersionOf(config)}`;
}

export function deploymentRefFor(config: VersionedName, version?: number): Ref {
  const { namespace } = config.metadata;
  return { ...REPLICATION_CONTROLLER, ...(namespace && { namespace }), name: deploymentNameFor(config, version) };
}

/** The reference by which a config controls its deployments. */
export function controllerReferenceTo({ metadata: { name, uid = "" } }: DeploymentConfig) {
  return { ...DEPLOYMENT_CONFIG, name, uid, controller: true, blockOwnerDeletion: true };
}
