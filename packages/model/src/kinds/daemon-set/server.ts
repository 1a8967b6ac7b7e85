import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { equalBySchema } from "../../schema/compare.js";
import { podFeatureGates } from "../pod-template/feature-gates.js";
import { podTemplateSchema } from "../pod-template/normalize.js";
import { SPEC_TEMPLATE } from "../workload/rules.js";
import type { DaemonSet } from "../workload/workload.js";
import { TEMPLATE_GENERATION } from "./kind.js";

const gates = podFeatureGates(SPEC_TEMPLATE);

const templateGenerationOf = ({ metadata }: DaemonSet): number =>
  Number(metadata.annotations?.[TEMPLATE_GENERATION]) || 0;

function setTemplateGeneration({ metadata }: DaemonSet, generation: number): void {
  (metadata.annotations ??= {})[TEMPLATE_GENERATION] = String(generation);
}

/** The server holds the annotation as a field of the spec, so every DaemonSet that it decodes has one. */
const rules: ServerRules<DaemonSet> = {
  ...gates,
  decode(object, input) {
    gates.decode(object, input);
    setTemplateGeneration(object, templateGenerationOf(object));
  },
  prepareCreate: (object) => setTemplateGeneration(object, Math.max(1, templateGenerationOf(object))),
  prepareUpdate(next, current) {
    const isSame = equalBySchema(next.spec.template, current.spec.template, podTemplateSchema());
    setTemplateGeneration(next, templateGenerationOf(current) + (isSame ? 0 : 1));
  },
  prepareStatus: (next, current) => setTemplateGeneration(next, templateGenerationOf(current)),
};

export const SERVER: ByKind<ServerRules> = { "apps/DaemonSet": rules };
