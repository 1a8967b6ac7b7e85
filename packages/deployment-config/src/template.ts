import {
  attempt,
  equal,
  equalBySchema,
  isLeft,
  normalizePodTemplate,
  type PodTemplate,
  podTemplateSchema,
  toWire,
} from "@deploywright/model";

/**
 * Whether two pod templates mean the same once decoded, as OpenShift's ConfigChange trigger sees them: amounts by value,
 * and empty as absent. No default is filled in but the pod's empty security context, which decoding itself adds.
 */
export function isSameTemplate(a: unknown, b: unknown): boolean {
  const same = attempt(() => equalBySchema(decoded(a), decoded(b), podTemplateSchema()));
  return isLeft(same) ? equal(toWire(a), toWire(b)) : same.right;
}

function decoded(input: unknown): PodTemplate {
  const template = normalizePodTemplate(input ?? {}, { withoutDefaults: true });
  return { ...template, spec: { securityContext: {}, ...template.spec } };
}
