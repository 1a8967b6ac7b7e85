import { DeploywrightError } from "deploywright";
import { type Controller, type ControllerOptions, createController, setCondition } from "deploywright/runtime";
import { reconcileWebApp, WEB_APPS, type WebApp } from "./web-app.js";

type Options = Pick<ControllerOptions<WebApp>, "client" | "logger" | "metrics" | "onError"> & { namespace?: string };

export function createWebAppController({ namespace, ...options }: Options): Controller {
  return createController<WebApp>({
    ...options,
    name: "web-apps",
    concurrency: 8,
    for: { ...WEB_APPS, namespace },
    skipStatusChanges: true,
    // Secrets are not listed: reading one as a rollout trigger is enough to be woken when it changes.
    owns: [
      { apiVersion: "apps/v1", kind: "Deployment" },
      { apiVersion: "v1", kind: "Service" },
      { apiVersion: "v1", kind: "ConfigMap" },
    ],
    async reconcile(app, { client, recordEvent }) {
      try {
        const { rolled } = await reconcileWebApp(client, app);
        if (rolled) await recordEvent(app, { reason: "RollingOut", message: "The pod template changed" });
      } catch (error) {
        // What needs a person goes where `kubectl describe` shows it. The rest is only retried.
        if (error instanceof DeploywrightError && (!error.retryable || error.reason === "MissingSource")) {
          const { reason, message } = error;
          await setCondition(client, app, { type: "Ready", status: false, reason, message });
          await recordEvent(app, { type: "Warning", reason, message });
        }
        throw error;
      }
    },
  });
}
