import { formatPlan, plan, type PlanOptions, type Report } from "@deploywright/core";
import { describeInput, getIn, type ObjectInput, unwrap } from "@deploywright/model";
import { checkConvergence } from "../convergence/check-convergence.js";
import type { ConvergenceResult, ConvergenceScenario } from "../convergence/scenario.js";
import { formatConvergence } from "../convergence/trace.js";
import { checkOperator } from "../operator/check-operator.js";
import type { OperatorScenario } from "../operator/scenario.js";

/** What a matcher gives to `expect`. */
export type MatcherResult = {
  pass: boolean;
  /** What to show if the outcome is not the one expected. */
  message(): string;
};

/** The methods that {@link matchers} adds to `expect(...)`. */
export interface DeploywrightMatchers<R = unknown> {
  /** The desired object plans no write against `live`. */
  toPlanNoChange(live: ObjectInput | null | undefined, options?: PlanOptions): R;
  /** The desired object plans an update of `live` that changes its pod template. */
  toPlanRollout(live: ObjectInput | null | undefined, options?: PlanOptions): R;
  /** The scenario has no failure under `checkConvergence`, or under `checkOperator` if it has an `operator`. Await it. */
  toConverge(): Promise<void>;
}

declare global {
  namespace jest {
    interface Matchers<R> extends DeploywrightMatchers<R> {}
  }
}

// @ts-ignore Only a project that uses @jest/globals has this module, and others are not affected.
declare module "expect" {
  interface Matchers<R extends void | Promise<void>, T = unknown> extends DeploywrightMatchers<R> {}
}

/** A plan that fails is thrown, so that `.not` cannot pass on it. */
function planMatcher(expectation: string, holds: (report: Report) => boolean) {
  return (desired: unknown, live: unknown, options?: PlanOptions): MatcherResult => {
    const report = unwrap(plan(desired as ObjectInput, live as ObjectInput | undefined, options));
    const pass = holds(report);
    return {
      pass,
      message: () =>
        `Expected ${describeInput(desired)} ${pass ? "not " : ""}to plan ${expectation}. It plans:\n\n${formatPlan(report)}`,
    };
  };
}

function verdictOn(result: ConvergenceResult, expectation: string): MatcherResult {
  const pass = result.failures.length === 0;
  return {
    pass,
    message: () => `Expected the scenario ${pass ? "not " : ""}to ${expectation}. ${formatConvergence(result)}`,
  };
}

/** For `expect.extend(matchers)`. They use nothing of jest's own. */
export const matchers: {
  /** Passes if `desired` plans no write against `live`. A plan that fails is thrown. */
  toPlanNoChange(desired: unknown, live: unknown, options?: PlanOptions): MatcherResult;
  /** Passes if `desired` plans a change of `live`'s pod template. A plan that fails is thrown. */
  toPlanRollout(desired: unknown, live: unknown, options?: PlanOptions): MatcherResult;
  /** Passes if `checkConvergence` finds no failure, or `checkOperator` for a scenario that has an `operator`. */
  toConverge(scenario: unknown): Promise<MatcherResult>;
} = {
  toPlanNoChange: planMatcher("no change", ({ action }) => action === "none"),
  toPlanRollout: planMatcher("a rollout", ({ rollout }) => rollout),
  async toConverge(scenario) {
    if (getIn(scenario, ["operator"]) && !getIn(scenario, ["reconcile"]))
      return verdictOn(await checkOperator(scenario as OperatorScenario), "pass checkOperator");
    return verdictOn(await checkConvergence(scenario as ConvergenceScenario), "converge");
  },
};
