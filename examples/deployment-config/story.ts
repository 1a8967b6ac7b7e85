import {
  convertDeploymentConfig,
  DEPLOYMENT_ANNOTATIONS,
  type DeploymentConfig,
  deploymentPhase,
  reconcile,
  type ReplicationController,
  rollBackDeploymentConfig,
  rolloutStatus,
  tagImage,
  unwrap,
} from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { runDeploymentConfigControllers } from "deploywright/runtime";
import { createTestClock, simulateWorkloads } from "deploywright/testing";

const namespace = "shop";
const ref = { apiVersion: "apps.openshift.io/v1", kind: "DeploymentConfig", namespace, name: "web" };

function manifest({ replicas = 3, logLevel = "info" } = {}): DeploymentConfig {
  return {
    apiVersion: ref.apiVersion,
    kind: ref.kind,
    metadata: { name: "web", namespace },
    spec: {
      replicas,
      triggers: [
        { type: "ConfigChange" },
        {
          type: "ImageChange",
          imageChangeParams: {
            automatic: true,
            containerNames: ["web"],
            from: { kind: "ImageStreamTag", name: "web:latest" },
          },
        },
      ],
      strategy: {
        rollingParams: { timeoutSeconds: 20, pre: { failurePolicy: "Abort", execNewPod: { command: ["./migrate"] } } },
      },
      template: {
        metadata: { labels: { app: "web" } },
        // The trigger supplies the image.
        spec: { containers: [{ name: "web", image: " ", env: [{ name: "LOG_LEVEL", value: logLevel }] }] },
      },
    },
  };
}

/** Pushes images, edits the config and rolls back, and prints the config's versions after each step. */
export async function tellStory(print: (line: string) => void): Promise<void> {
  // On a real cluster, use createKubernetesClient, and leave out the clock and the simulation.
  const clock = createTestClock();
  const client = createMemoryClient({ clock });
  const stopping = new AbortController();
  const { signal } = stopping;
  const workloads = simulateWorkloads(client, {
    clock,
    pods: ({ spec }) =>
      spec.restartPolicy === "Always" && spec.containers[0]?.image?.endsWith("broken") ? "unready" : undefined,
  });
  const running = Promise.all([runDeploymentConfigControllers({ client, clock, signal }), workloads.run(signal)]);

  const push = (version: string) =>
    tagImage(client, { namespace, name: "web:latest" }, `registry.example/web:${version}`);
  const liveConfig = async () => (await client.get<DeploymentConfig>(ref)) as DeploymentConfig;

  async function step(title: string, act: () => Promise<unknown>): Promise<void> {
    await act();
    for (let second = 0; second < 60; second++) await clock.advance(1000);
    print(`\n${title}\n  ${rolloutStatus(await liveConfig()).message}`);
    const { items } = await client.list<ReplicationController>({
      apiVersion: "v1",
      kind: "ReplicationController",
      namespace,
    });
    for (const deployment of items) {
      const { metadata, spec, status } = deployment;
      const cause = metadata.annotations?.[DEPLOYMENT_ANNOTATIONS.statusReason];
      print(
        `    ${metadata.name}  ${deploymentPhase(deployment).padEnd(8)}  ${status?.availableReplicas ?? 0} pods  ${spec.template.spec.containers[0]?.image}  (${cause})`,
      );
    }
  }

  try {
    await step("Apply the config before its image exists", () => reconcile(client, manifest()));
    await step("Push an image", () => push("1.0"));
    await step("Change a variable: the trigger's image stays", () =>
      reconcile(client, manifest({ logLevel: "debug" })),
    );
    await step("Scale: no new version", () => reconcile(client, manifest({ logLevel: "debug", replicas: 4 })));
    await step("Push a broken image: the last good version keeps serving", () => push("broken"));
    await step("Roll back", () => rollBackDeploymentConfig(client, ref, { toVersion: 2 }));

    print("\nConvert it to a Deployment");
    for (const warning of unwrap(convertDeploymentConfig(await liveConfig())).warnings) print(`  ${warning}`);
  } finally {
    stopping.abort();
    await running;
    await client.close();
  }
}
