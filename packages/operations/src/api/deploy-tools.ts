export {
  peakResourceDelta, planPause, planRestart, planResume, planScale, planUndo, quotaFit, resourceDelta, revisionsOf, rolloutStatus, summarizeDeployment,
} from "@deploywright/core";
export type {
  DeploymentSummary, DeploymentSurroundings, DeploymentWarning, QuotaFit, QuotaShortfall, ResourceDelta, ResourceOptions, Revision, RolloutState, RolloutStatus, WorkloadEdit,
} from "@deploywright/core";
export { checkQuota, type CheckQuotaOptions } from "../inspection/check-quota.js";
export { deleteDeployment, describeDeployment, getDeployment, listDeployments, type ListDeploymentsOptions } from "../inspection/deployments.js";
export { type EditOptions, type EditResult, pauseRollout, restartRollout, resumeRollout, scaleWorkload, undoRollout } from "../rollout/edits.js";
export { rolloutHistory } from "../rollout/history.js";
export type { WorkloadTarget } from "../rollout/target.js";
export { waitForRollout, type WaitOptions } from "../rollout/wait.js";
export { planAll } from "@deploywright/core";
export type { MemberOptions, ObjectOutcome, PlanAllOptions, SetOutcome, SetPlan } from "@deploywright/core";
export type { ObjectResult, ReconcileAllOptions } from "../object-set/pass.js";
export { reconcileAll, type SetResult } from "../object-set/reconcile-all.js";
