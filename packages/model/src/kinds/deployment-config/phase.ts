import { getIn } from "../../object/json.js";
import type { ObjectInput } from "../../object/object.js";
import { DEPLOYMENT_ANNOTATIONS } from "./keys.js";

/** How far a deployment's rollout has come. The last two are final. */
export type DeploymentPhase = "New" | "Pending" | "Running" | "Complete" | "Failed";

const PHASES: readonly DeploymentPhase[] = ["New", "Pending", "Running", "Complete", "Failed"];

/** One annotation of an object that may have come from anywhere. */
export function annotationOf(object: ObjectInput, key: string): string | undefined {
  const value = getIn(object, ["metadata", "annotations", key]);
  return typeof value === "string" ? value : undefined;
}

/** A deployment's phase. One that states none, or none that exists, has not started: it is New. */
export function deploymentPhase(deployment: ObjectInput): DeploymentPhase {
  const stated = annotationOf(deployment, DEPLOYMENT_ANNOTATIONS.phase);
  return PHASES.find((phase) => phase === stated) ?? "New";
}

/** Whether a controller may move a deployment between two phases: only forward, and never out of a final one. */
export function canTransitionPhase(from: DeploymentPhase, to: DeploymentPhase): boolean {
  return PHASES.includes(from) && !isFinalPhase(from) && PHASES.indexOf(to) > PHASES.indexOf(from);
}

const isFinalPhase = (phase: DeploymentPhase): boolean => phase === "Complete" || phase === "Failed";

/** Whether a deployment is Complete or Failed. */
export function isDeploymentFinished(deployment: ObjectInput): boolean {
  return isFinalPhase(deploymentPhase(deployment));
}

/** Whether someone asked for a deployment's rollout to stop. */
export function isDeploymentCancelled(deployment: ObjectInput): boolean {
  return annotationOf(deployment, DEPLOYMENT_ANNOTATIONS.cancelled)?.toLowerCase() === "true";
}

/** The version of its config that a deployment runs, if it states one. */
export function deploymentVersion(deployment: ObjectInput): number | undefined {
  return countAnnotation(deployment, DEPLOYMENT_ANNOTATIONS.version);
}

/** An annotation that holds a whole number, 0 or more. */
export function countAnnotation(object: ObjectInput, key: string): number | undefined {
  const text = annotationOf(object, key) ?? "";
  return /^\d+$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : undefined;
}
