import { kindRules, STAGES } from "../../catalog/kind.js";

/** Only its place in a set is known: it must be there before a config that follows it. */
export const imageStream = kindRules({
  apiVersion: "image.openshift.io/v1",
  kind: "ImageStream",
  servedAsCustom: true,
  stage: STAGES.configuration,
});
