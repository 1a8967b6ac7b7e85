// What the packages above may use. What users get is picked by hand in the `deploywright` package.
export { createTestClock, type TestClock } from "./clock/test-clock.js";
export { type ControlPlane, type ControlPlaneOptions, startControlPlane } from "./control-plane/control-plane.js";
export type { PodBehavior, PodOutcome, PodRule } from "./simulation/kubelet/behavior.js";
export {
  simulateWorkloads,
  type SimulationOptions,
  type SimulationStep,
  type WorkloadSimulation,
} from "./simulation/simulation.js";
export {
  buildConfigMap,
  buildDaemonSet,
  buildDeployment,
  buildJob,
  buildNode,
  buildObject,
  type BuildOptions,
  buildPod,
  type BuildPodOptions,
  type BuildReplicatedOptions,
  buildReplicationController,
  buildSecret,
  buildService,
  buildStatefulSet,
  type BuildWorkloadOptions,
  type BuiltWorkload,
} from "./builders/builders.js";
export { clientContract, type ContractCase, type ContractOptions } from "./contract/contract.js";
export type { ContractFeature, ContractPort } from "./contract/trial.js";
export type { Call, CallFault, CallVerb, Fault } from "./calls/call.js";
export type { TestClient, TestClusterClient } from "./calls/test-client.js";
export type { TestClusterOptions } from "./cluster/engine.js";
export type { CallMatch } from "./cluster/injections.js";
export type { Pass, Runnable } from "./cluster/pass-runner.js";
export { createTestCluster, type PodMatch, type SimulatedCluster, type TestCluster } from "./cluster/test-cluster.js";
export type { ReconcileFailure } from "./cluster/reconcile-log.js";
export type { ServiceAccountRef } from "./rbac/policy.js";
export { checkConvergence } from "./convergence/check-convergence.js";
export type {
  ClusterReader,
  ConvergenceFailure,
  ConvergenceResult,
  ConvergenceScenario,
  IgnoreRule,
  PlannedFault,
} from "./convergence/scenario.js";
export { checkOperator } from "./operator/check-operator.js";
export type { OperatorScenario, OperatorTestHost } from "./operator/scenario.js";
export { formatConvergence } from "./convergence/trace.js";
export type { Sandbox } from "./sandbox/sandbox.js";
export { type DeploywrightMatchers, type MatcherResult, matchers } from "./matchers/matchers.js";
