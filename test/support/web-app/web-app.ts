import { type Client, type ObjectMeta, reconcile, rolloutStatus, type StatusWriter } from "deploywright";
import { setStatus } from "deploywright/runtime";
import { configMapFor, deploymentFor, serviceFor } from "./children.js";

export const WEB_APPS = { apiVersion: "example.com/v1", kind: "WebApp" };

export type WebApp = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec: {
    image: string;
    port?: number;
    /** The count to start with. After that it belongs to an autoscaler, or to `kubectl scale`. */
    initialReplicas?: number;
    /** Environment variables, kept in a ConfigMap. */
    config?: Record<string, string>;
    /** A Secret of more environment variables. The pods roll when it changes. */
    secretName?: string;
  };
};

/** One pass over one WebApp. It needs only a client, so a test can call it without a controller. */
export async function reconcileWebApp(client: Client & StatusWriter, app: WebApp): Promise<{ rolled: boolean }> {
  // The garbage collector is removing the children.
  if (app.metadata.deletionTimestamp) return { rolled: false };

  await reconcile(client, configMapFor(app), { owner: app });
  await reconcile(client, serviceFor(app), { owner: app });
  const deployment = await reconcile(client, deploymentFor(app), {
    owner: app,
    enforceReplicas: false,
    rolloutTriggers: "auto",
  });

  const { state, message } = rolloutStatus(deployment.object);
  const reason = { complete: "Available", progressing: "RollingOut", failed: "RolloutFailed", paused: "Paused" }[state];
  await setStatus(client, app, {
    observedGeneration: app.metadata.generation,
    conditions: [{ type: "Ready", status: state === "complete", reason, message }],
  });
  return { rolled: deployment.rollout };
}
