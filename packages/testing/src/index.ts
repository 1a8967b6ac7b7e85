export { createTestClock, type TestClock } from "./clock/test-clock.js";
export { type ControlPlane, type ControlPlaneOptions, startControlPlane } from "./control-plane/control-plane.js";
