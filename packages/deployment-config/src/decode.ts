import {
  annotationOf,
  attempt,
  DEPLOYMENT_ANNOTATIONS,
  type DeploymentConfig,
  DeploywrightError,
  describeRef,
  getIn,
  isObject,
  LIMITS,
  type ObjectInput,
  type Result,
  toWire,
} from "@deploywright/model";
import { load, Schema, YAML11_SCHEMA } from "js-yaml";
import { withConfigDefaults } from "./read.js";

const FIELD = `metadata.annotations["${DEPLOYMENT_ANNOTATIONS.encodedConfig}"]`;

/** The config that a deployment was made from, as its annotation holds it in JSON or YAML. No defaults are applied. */
export function decodeDeploymentConfig<D extends ObjectInput>(deployment: D): Result<DeploymentConfig> {
  return attempt(() => {
    const text = annotationOf(deployment, DEPLOYMENT_ANNOTATIONS.encodedConfig);
    if (!text) throw undecodable(deployment, "is missing");
    if (text.length > LIMITS.objectSize) throw undecodable(deployment, "is larger than any API server stores");
    const value = parseText(text);
    if (!isObject(value) || !value.kind) throw undecodable(deployment, "is not an object with a kind, in JSON or YAML");
    try {
      withConfigDefaults(value);
      return toWire(value) as DeploymentConfig;
    } catch (cause) {
      if (!(cause instanceof DeploywrightError)) throw cause;
      throw undecodable(deployment, `does not hold a config (${cause.message})`, cause);
    }
  });
}

// An API server stores no more than this in one object's annotations.
const YAML_LIMIT = 256 * 1024;

/** The parsers' own messages are dropped: they quote the text, which holds the values of variables. */
function parseText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    try {
      // Kubernetes reads YAML 1.1, but leaves dates as text.
      const schema = new Schema(YAML11_SCHEMA.tags.filter(({ tagName }) => tagName !== "tag:yaml.org,2002:timestamp"));
      if (text.length > YAML_LIMIT) return undefined;
      const value = load(text, { schema, maxDepth: LIMITS.depth });
      return countValues(value, new Map()) > YAML_LIMIT ? undefined : value;
    } catch {
      return undefined;
    }
  }
}

/** With each alias written out, which is not done: aliases share their values. A cycle has no end. */
function countValues(value: unknown, counted: Map<object, number>): number {
  if (typeof value !== "object" || value === null) return 1;
  let count = counted.get(value);
  if (count === undefined) {
    counted.set(value, Infinity);
    count = Object.values(value).reduce((sum: number, child) => sum + countValues(child, counted), 1);
    counted.set(value, count);
  }
  return count;
}

function undecodable(deployment: ObjectInput, problem: string, cause?: unknown): DeploywrightError {
  const [namespace, name] = ["namespace", "name"].map(
    (key) => getIn(deployment, ["metadata", key]) as string | undefined,
  );
  const subject = describeRef({ kind: "ReplicationController", namespace, name: name ?? "without a name" });
  const message = `${subject}: ${FIELD} ${problem}. Delete it or force a new rollout, so that a new one is made.`;
  return new DeploywrightError("Invalid", message, { field: FIELD, cause });
}
