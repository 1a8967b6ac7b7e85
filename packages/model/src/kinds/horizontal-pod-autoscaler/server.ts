import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { isObject } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";

export const SERVER: ByKind<ServerRules> = {
  "autoscaling/HorizontalPodAutoscaler": { prepareCreate: nullMetrics, prepareStatus: nullMetrics },
};

function nullMetrics({ apiVersion, status }: KubeObject): void {
  if (apiVersion === "autoscaling/v2" && isObject(status)) status.currentMetrics ??= null;
}
