import {
  attempt,
  type Container,
  controllerReferenceTo,
  DEPLOYMENT_ANNOTATIONS as ANNOTATIONS,
  DEPLOYMENT_LABELS as LABELS,
  type DeploymentConfig,
  deploymentNameFor,
  getOwn,
  latestVersionOf,
  type ObjectInput,
  REPLICATION_CONTROLLER,
  type ReplicationController,
  type Result,
} from "@deploywright/model";
import { copyConfig } from "./read.js";

/**
 * The ReplicationController of a config's latest version: New, with no replicas, and holding the config.
 * It applies no defaults, and fails only for input that is not shaped like a DeploymentConfig with a template.
 */
export function makeDeployment<C extends ObjectInput>(config: C): Result<ReplicationController> {
  return attempt(() => deploymentOf(copyConfig(config)));
}

/** {@link makeDeployment} of checked wire JSON, with which the result shares its parts. */
export function deploymentOf(config: DeploymentConfig): ReplicationController {
  const { metadata, spec } = config;
  const name = deploymentNameFor(config);
  const link = { [ANNOTATIONS.configName]: metadata.name, [ANNOTATIONS.version]: String(latestVersionOf(config)) };
  const podLabels = { [LABELS.podConfig]: metadata.name, [LABELS.podDeployment]: name };
  const reason = config.status?.details?.message;
  const ignored = getOwn(metadata.annotations ?? undefined, ANNOTATIONS.ignoreDeployerPod);
  return {
    ...REPLICATION_CONTROLLER,
    metadata: {
      name,
      ...(metadata.namespace && { namespace: metadata.namespace }),
      labels: { ...metadata.labels, [LABELS.configName]: metadata.name },
      annotations: {
        ...link,
        [ANNOTATIONS.phase]: "New",
        [ANNOTATIONS.replicas]: "0",
        [ANNOTATIONS.desiredReplicas]: String(spec.replicas ?? 0),
        [ANNOTATIONS.encodedConfig]: `${JSON.stringify(config)}\n`,
        ...(reason && { [ANNOTATIONS.statusReason]: reason }),
        ...(ignored !== undefined && { [ANNOTATIONS.ignoreDeployerPod]: ignored }),
      },
      ownerReferences: [controllerReferenceTo(config)],
    },
    spec: {
      replicas: 0,
      ...(spec.minReadySeconds ? { minReadySeconds: spec.minReadySeconds } : undefined),
      selector: { ...spec.selector, ...podLabels },
      template: {
        metadata: {
          labels: { ...spec.template.metadata?.labels, ...podLabels },
          annotations: { ...spec.template.metadata?.annotations, ...link, [ANNOTATIONS.deploymentName]: name },
        },
        spec: { ...spec.template.spec, containers: spec.template.spec.containers.map(withTrimmedImage) },
      },
    },
    status: { replicas: 0 },
  };
}

function withTrimmedImage(container: Container): Container {
  const { image, ...rest } = container;
  const trimmed = image?.trim();
  return trimmed ? { ...container, image: trimmed } : rest;
}

/** A deployment that a server will take from a host that assigns no uids: an owner reference needs one. */
export function withoutUnknownOwners(deployment: ReplicationController): ReplicationController {
  const { ownerReferences = [], ...metadata } = deployment.metadata;
  const known = ownerReferences.filter(({ uid }) => uid);
  return { ...deployment, metadata: known.length > 0 ? { ...metadata, ownerReferences: known } : metadata };
}
