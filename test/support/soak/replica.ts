// One replica of the soak. Each Site has a Secret with its revision, which a finalizer deletes.
import { type DeploywrightError, type KubeObject, reconcile } from "deploywright";
import { createKubernetesClient } from "deploywright/kubernetes";
import {
  createController,
  createHealthChecks,
  createLeaderElector,
  setStatus,
  withFinalizer,
} from "deploywright/runtime";
import { CONFIG_MAPS, MAX_BACKOFF_MS, NAMESPACE, POISON, type Report, SECRETS, SITES } from "./setting.js";

const [identity = "", server = ""] = process.argv.slice(2);
const report = (message: Report): unknown => process.send?.(message);
const kubeConfig = { getCurrentCluster: () => ({ server }), applyToHTTPSOptions() {} };
const client = createKubernetesClient(kubeConfig, { timeoutMs: 4000, watchStallMs: 1500 });
let failures = 0;
let beat = 0;

const sites = createController<KubeObject & { spec: { revision: number } }>({
  client,
  name: "sites",
  for: SITES,
  owns: [SECRETS],
  concurrency: 2,
  backoff: { baseDelayMs: 20, maxDelayMs: MAX_BACKOFF_MS },
  // So low that any turn which a retry books and does not use would show.
  rateLimit: { perSecond: 1, burst: 2 },
  async reconcile(site, context) {
    const { name } = site.metadata;
    if (name === POISON) {
      report({ type: "poison" });
      await setStatus(context.client, site, { failure: `${identity} ${++failures}` });
      throw new Error("this one always fails");
    }
    await withFinalizer(context.client, site, "soak.example.com/secret", {
      async apply(owner) {
        const { revision } = owner.spec;
        const stringData = { revision: String(revision) };
        await reconcile(
          context.client,
          { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData },
          { owner },
        );
        report({ type: "stored", site: name, revision });
        await setStatus(context.client, owner, { revision });
      },
      cleanUp: () =>
        context.client.delete({ ...SECRETS, name }).catch((error: DeploywrightError) => {
          if (error.reason !== "NotFound") throw error;
        }),
    });
  },
});

const heartbeats = createController<KubeObject & { data: { beat: string } }>({
  client,
  name: "heartbeats",
  for: CONFIG_MAPS,
  reconcile({ data }) {
    beat = Number(data.beat);
  },
});

const lease = { namespace: NAMESPACE, name: "leader", leaseDurationMs: 5000, renewDeadlineMs: 3000 };
const elector = createLeaderElector({ client, identity, ...lease });
const health = createHealthChecks({ controllers: [sites, heartbeats], elector });

function reportHealth(): void {
  report({ type: "health", at: Date.now(), leading: elector.status().leading, ready: health.readiness().ok, beat });
}
// After every timer that is due: asking for the status would tell a woken leader of its loss before its retries ran.
setInterval(() => setImmediate(reportHealth), 100);
// It stops itself, since a signal from outside could fall between a request's last check and its sending.
process.on("message", () => process.send?.({ type: "pausing" }, () => process.kill(process.pid, "SIGSTOP")));
process.on("disconnect", () => process.exit());
void elector.run(new AbortController().signal, (signal) =>
  Promise.all([sites, heartbeats].map((controller) => controller.run(AbortSignal.any([signal])))),
);
