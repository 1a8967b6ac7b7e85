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
