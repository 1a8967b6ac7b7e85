export { compareQuantities, formatPlan, formatQuantity, mergeAnnotations, mergeReplicas, normalize, parseQuantity, plan, toMilli, triggerSourceRefs } from "@deploywright/core";
export type { Change, DeleteTarget, MergeAnnotationsOptions, Mode, Plan, PlanOptions, Quantity, QuantityFormat, Report, RolloutTrigger } from "@deploywright/core";
export { type MaybeReconciled, reconcile, type Reconciled, type ReconcileOptions } from "../reconcile/reconcile.js";
