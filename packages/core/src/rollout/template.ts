import { attempt, equal, equalBySchema, isLeft, normalizePodTemplate, podTemplateSchema } from "@deploywright/model";

/** Whether two pod templates mean the same once defaults are filled in. */
export function isSameTemplate(a: unknown, b: unknown): boolean {
  const same = attempt(() => equalBySchema(normalizePodTemplate(a), normalizePodTemplate(b), podTemplateSchema()));
  // Refusing a wrongly typed template is the planner's job, and it can name the object.
  return isLeft(same) ? equal(a, b) : same.right;
}
