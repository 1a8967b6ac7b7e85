import { Readable } from "node:stream";
import { EXIT, run, type Stream, Terminal } from "@deploywright/cli";
import { getDeployment, type KubeObject, scaleWorkload, unwrap } from "deploywright";
import { createTestCluster } from "deploywright/testing";
import { formatManifests } from "deploywright/yaml";

const web = { namespace: "shop", name: "web" };
const APPLY = "apply -f - --set shop --prune --triggers";

type Shop = { image: string; password: string; selector: Record<string, string>; withService: boolean };

function manifests({ image, password, selector, withService }: Shop): KubeObject[] {
  const container = { name: "app", image, envFrom: [{ secretRef: { name: "database" } }] };
  const template = { metadata: { labels: selector }, spec: { containers: [container] } };
  const service = { apiVersion: "v1", kind: "Service", metadata: web, spec: { selector, ports: [{ port: 80 }] } };
  return [
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: web,
      spec: { selector: { matchLabels: selector }, template },
    },
    { apiVersion: "v1", kind: "Secret", metadata: { name: "database" }, stringData: { password } },
    ...(withService ? [service] : []),
  ];
}

/** Runs real command lines on the memory client, with simulated controllers and time. */
export async function tour(stdout: Stream, variables: Record<string, string | undefined>): Promise<void> {
  const cluster = createTestCluster();
  const { client, clock } = cluster;
  const terminal = new Terminal(stdout, stdout, variables);
  // One stream for both, as the errors here are part of the show.
  const write = (text: string): unknown => stdout.write(text.replace(/^(?=.)/gm, "   "));
  const indented = new Terminal({ write }, { write }, terminal.hasColor ? { FORCE_COLOR: "1" } : {});
  const connection = { client, clock, server: "a cluster in memory", namespace: "shop", close: async () => {} };

  function deploywright(line: string, input: KubeObject[] = []): Promise<number> {
    indented.line(`$ deploywright ${line}`, "dim");
    const stdin = (): Readable => Readable.from([unwrap(formatManifests(input))]);
    return run(line.split(" "), { terminal: indented, stdin, connect: async () => connection });
  }
  let shop: Shop = { image: "shop/web:1.0", password: "first-password", selector: { app: "web" }, withService: true };

  let steps = 0;
  async function step(title: string, expected: number, command: () => Promise<number>): Promise<void> {
    if (steps++ > 0) terminal.line("");
    terminal.line(`${steps}. ${title}`, "bold");
    const exitCode = await cluster.until(command());
    if (exitCode !== expected) throw new Error(`step ${steps} ended with ${exitCode}, not ${expected}`);
    await cluster.settle();
  }
  async function deploy(changes: Partial<Shop>, { wait = false } = {}): Promise<number> {
    const next = { ...shop, ...changes };
    const exitCode = await deploywright(wait ? `${APPLY} --wait --timeout 1m` : APPLY, manifests(next));
    if (exitCode === EXIT.ok) shop = next;
    return exitCode;
  }

  try {
    await step("Create a Deployment, its Secret and its Service", EXIT.ok, () => deploy({}, { wait: true }));
    await step("Apply the same again: the server's defaults are no difference", EXIT.ok, async () => {
      cluster.clearCalls();
      const exitCode = await deploy({});
      indented.line(`${cluster.writes().length} writes`);
      return exitCode;
    });
    await step("Change the image", EXIT.ok, () => deploy({ image: "shop/web:1.1" }, { wait: true }));
    await step("An autoscaler sets 3 replicas, and its count survives our next update", EXIT.ok, async () => {
      await scaleWorkload(client, web, 3, { fieldManager: "autoscaler" });
      const exitCode = await deploy({ image: "shop/web:1.2" });
      indented.line(`replicas: ${(await getDeployment(client, web)).spec.replicas}`);
      return exitCode;
    });
    await step("Change the Secret: the pods roll, and its value is never shown", EXIT.ok, () =>
      deploy({ password: "second-password" }),
    );
    await step("Change the selector: refused before any write, as it is immutable", EXIT.failed, () =>
      deploy({ selector: { app: "web", version: "2" }, withService: false }),
    );
    await step("Drop the Service from the files: it is pruned", EXIT.ok, () => deploy({ withService: false }));
    await step("Deploy an image that does not exist", EXIT.failed, () => {
      cluster.setPodBehavior({ image: "shop/web:typo" }, "imagePullError");
      return deploy({ image: "shop/web:typo" }, { wait: true });
    });
    await step("Ask why it is stuck", EXIT.ok, () => deploywright("describe web"));
    await step("Take it back", EXIT.ok, () => deploywright("undo web --wait"));
  } finally {
    await cluster.close();
  }
}
