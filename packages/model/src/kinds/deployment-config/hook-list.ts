import type { DeploymentStrategy, LifecycleHook, RecreateParams } from "./deployment-config.js";

/** One of a strategy's hooks, and where it stands. */
export type PlacedHook = {
  params: "rollingParams" | "recreateParams";
  point: "pre" | "mid" | "post";
  hook: LifecycleHook;
};

/** Every hook that a strategy states, whether or not its type would run it. */
export function hooksOf(strategy: DeploymentStrategy | undefined): PlacedHook[] {
  const at = (params: PlacedHook["params"], points: PlacedHook["point"][]) =>
    points.flatMap((point) => {
      const hook = (strategy?.[params] as RecreateParams | undefined)?.[point];
      return hook ? [{ params, point, hook }] : [];
    });
  return [...at("rollingParams", ["pre", "post"]), ...at("recreateParams", ["pre", "mid", "post"])];
}
