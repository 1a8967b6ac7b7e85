import { type DaemonSet, equal, equalBySchema, podTemplateSchema, TEMPLATE_GENERATION } from "@deploywright/model";
import type { ServerRules } from "./server-rules.js";

export const deployment: ServerRules = {
  statusIgnores: ["labels"],
  // Its annotations are copied to its ReplicaSets, so they count as spec.
  startsGeneration: (next, current) => !equal(next.metadata.annotations, current.metadata.annotations),
};

const templateGenerationOf = ({ metadata }: DaemonSet): number =>
  Number(metadata.annotations?.[TEMPLATE_GENERATION]) || 0;

function setTemplateGeneration({ metadata }: DaemonSet, generation: number): void {
  (metadata.annotations ??= {})[TEMPLATE_GENERATION] = String(generation);
}

/** The server holds the annotation as a field of the spec, so every DaemonSet that it decodes has one. */
export const daemonSet: ServerRules<DaemonSet> = {
  decode: (object) => setTemplateGeneration(object, templateGenerationOf(object)),
  prepareCreate: (object) => setTemplateGeneration(object, Math.max(1, templateGenerationOf(object))),
  prepareUpdate(next, current) {
    const isSame = equalBySchema(next.spec.template, current.spec.template, podTemplateSchema());
    setTemplateGeneration(next, templateGenerationOf(current) + (isSame ? 0 : 1));
  },
  prepareStatus: (next, current) => setTemplateGeneration(next, templateGenerationOf(current)),
};
