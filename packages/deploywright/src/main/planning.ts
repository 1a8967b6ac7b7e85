export {
  compareQuantities,
  formatQuantity,
  normalize,
  parseQuantity,
  type Quantity,
  type QuantityFormat,
  toMilli,
} from "@deploywright/model";
export {
  type Change,
  type DeleteTarget,
  formatPlan,
  mergeAnnotations,
  type MergeAnnotationsOptions,
  mergeReplicas,
  type Mode,
  plan,
  type Plan,
  type PlanOptions,
  type Report,
  type RolloutTrigger,
  triggerSourceRefs,
} from "@deploywright/core";
export { type MaybeReconciled, reconcile, type Reconciled, type ReconcileOptions } from "@deploywright/operations";
