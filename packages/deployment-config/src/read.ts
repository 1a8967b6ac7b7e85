import {
  attempt,
  DEPLOYMENT_CONFIG,
  type DeploymentConfig,
  deploymentConfigKind,
  deploymentNameFor,
  DeploywrightError,
  fieldError,
  findViolations,
  getIn,
  isObject,
  latestVersionOf,
  type ObjectInput,
  readAsKind,
  type Result,
  toWire,
  violationError,
} from "@deploywright/model";

const LONGEST_LABEL_VALUE = 63;

/**
 * A private copy of a config with the defaults that OpenShift gives it, and a CRD does not. Its status and unknown
 * fields are kept. Throws for another kind, or a wrongly typed field.
 */
export function withConfigDefaults(
  input: unknown,
  onUnknown?: (position: readonly (string | number)[]) => void,
): DeploymentConfig {
  if (!isObject(input))
    throw new DeploywrightError("Invalid", "Expected a DeploymentConfig, as an object with metadata and spec");
  const { apiVersion = DEPLOYMENT_CONFIG.apiVersion, kind = DEPLOYMENT_CONFIG.kind } = input;
  if (kind !== DEPLOYMENT_CONFIG.kind) throw fieldError("Invalid", input, "kind", "must be DeploymentConfig");
  if (apiVersion !== DEPLOYMENT_CONFIG.apiVersion && apiVersion !== "v1") {
    throw fieldError("Invalid", input, "apiVersion", "must be apps.openshift.io/v1, or the legacy v1");
  }
  return readAsKind(input, deploymentConfigKind(), { keepAssigned: true, onUnknown }) as DeploymentConfig;
}

/** A private copy of a config as it was given. Throws unless it has the types, and the parts, that decisions rely on. */
export function copyConfig(input: unknown): DeploymentConfig {
  const typed = withConfigDefaults(input);
  const refuse = (field: string, problem: string) => fieldError("Invalid", typed, field, problem);
  if (!typed.metadata.name) throw refuse("metadata.name", "is required");
  if (!typed.spec.template) throw refuse("spec.template", "is required");
  if (!typed.spec.template.spec.containers) throw refuse("spec.template.spec.containers", "is required");
  if (latestVersionOf(typed) < 0) throw refuse("status.latestVersion", "must be at least 0");

  const config = toWire(input) as DeploymentConfig;
  for (const field of [
    "spec.triggers",
    "spec.template.spec.containers",
    "spec.template.spec.initContainers",
    "status.conditions",
  ]) {
    const list = getIn(config, field.split(".")) as unknown[] | undefined;
    if (list?.includes(null)) throw refuse(field, "may not hold null");
  }
  config.apiVersion ??= DEPLOYMENT_CONFIG.apiVersion;
  config.kind ??= DEPLOYMENT_CONFIG.kind;
  return config;
}

/** Throws for a config, with its defaults, that OpenShift would refuse. */
export function assertValidConfig(config: DeploymentConfig): void {
  const kind = deploymentConfigKind();
  const violations = findViolations(config, kind);
  if (violations.length > 0) throw violationError("Invalid", config, kind, violations);
}

/** A config with its defaults, or why OpenShift would refuse it, or why it could never be deployed. */
export function validateDeploymentConfig<C extends ObjectInput>(input: C): Result<DeploymentConfig> {
  return attempt(() => {
    const config = withConfigDefaults(input);
    assertValidConfig(config);
    if (latestVersionOf(config) < 0) throw fieldError("Invalid", config, "status.latestVersion", "must be at least 0");
    if (deploymentNameFor(config).length <= LONGEST_LABEL_VALUE) return config;
    const problem = `is too long: with a dash and the version it becomes a label value, of at most ${LONGEST_LABEL_VALUE} characters`;
    throw fieldError("Invalid", config, "metadata.name", problem);
  });
}

/** A private copy of a config that may be invalid in any way but its name, which an operation needs to say so. */
export function namedConfig(input: unknown): DeploymentConfig {
  const name = getIn(input, ["metadata", "name"]);
  if (typeof name !== "string" || name === "") throw fieldError("Invalid", input, "metadata.name", "is required");
  return { ...DEPLOYMENT_CONFIG, ...toWire(input as DeploymentConfig) };
}
