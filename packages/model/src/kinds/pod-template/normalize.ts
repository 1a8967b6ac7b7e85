import { readOrExplain } from "../../catalog/read.js";
import { compileType } from "../../schema/compile.js";
import type { ReadOptions } from "../../schema/read.js";
import type { StructSchema } from "../../schema/schema.js";
import { POD_TYPES } from "./defaults.js";
import type { PodTemplate } from "./pod.js";

let templateSchema: StructSchema | undefined;

/** The schema of a pod template, for `equalBySchema`. */
export function podTemplateSchema(): StructSchema {
  return (templateSchema ??= compileType("PodTemplateSpec", POD_TYPES));
}

/** A pod template as the server would store it. Throws for a wrongly typed field. */
export function normalizePodTemplate(template: unknown, options: Pick<ReadOptions, "dropUnknown"> = {}): PodTemplate {
  return readOrExplain(template, podTemplateSchema(), options, "Invalid") as PodTemplate;
}
