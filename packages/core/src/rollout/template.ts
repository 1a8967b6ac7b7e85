import { normalizePodTemplate, podTemplateSchema } from "../kind/normalize.js";
import { equalBySchema } from "../schema/compare.js";

/** Whether two pod templates mean the same once defaults are filled in. */
export function isSameTemplate(a: unknown, b: unknown): boolean {
  return equalBySchema(normalizePodTemplate(a), normalizePodTemplate(b), podTemplateSchema());
}
