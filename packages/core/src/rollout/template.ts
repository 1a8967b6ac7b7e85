import { attempt, isLeft } from "../error/result.js";
import { normalizePodTemplate, podTemplateSchema } from "../kind/normalize.js";
import { equal } from "../object/equal.js";
import { equalBySchema } from "../schema/compare.js";

/** Whether two pod templates mean the same once defaults are filled in. */
export function isSameTemplate(a: unknown, b: unknown): boolean {
  const same = attempt(() => equalBySchema(normalizePodTemplate(a), normalizePodTemplate(b), podTemplateSchema()));
  // Refusing a wrongly typed template is the planner's job, and it can name the object.
  return isLeft(same) ? equal(a, b) : same.right;
}
