export { createTestClock, type TestClock } from "./clock/test-clock.js";
