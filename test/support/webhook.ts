import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { ControlPlane } from "deploywright/testing";
import { createAuthority } from "../../packages/testing/src/sandbox/certificates.js";
import { rawRequest } from "./cluster.js";
import { eventually } from "./eventually.js";

const CANARY = "webhook-canary";

/**
 * A mutating admission webhook on loopback for creates and updates of these resources.
 * `mutate` edits the object in place. If it throws, the request is denied.
 */
export async function startWebhook(plane: ControlPlane, resources: string[], mutate: (object: any) => void) {
  const authority = createAuthority();
  let isCalled = false;

  function review(object: any): object {
    if (object.metadata.name === CANARY) return { allowed: (isCalled = true) };
    if (object.kind === "ConfigMap" && !resources.includes("configmaps")) return { allowed: true };
    try {
      mutate(object);
    } catch (error) {
      return { allowed: false, status: { message: String(error) } };
    }
    const patch = Object.entries(object).map(([field, value]) => ({ op: "add", path: `/${field}`, value }));
    return { allowed: true, patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
  }

  const server = createServer(authority.issue("webhook"), (incoming, reply) => {
    let body = "";
    incoming.setEncoding("utf8").on("data", (chunk: string) => (body += chunk));
    incoming.on("end", () => {
      const { apiVersion, kind, request } = JSON.parse(body);
      reply.setHeader("content-type", "application/json");
      reply.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...review(request.object) } }));
    });
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;

  const ref = {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    name: `port-${port}`,
  };
  await plane.client.create({
    apiVersion: ref.apiVersion,
    kind: ref.kind,
    metadata: { name: ref.name },
    webhooks: [
      {
        name: "loopback.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        // The server may go on calling it for a moment after `stop`.
        failurePolicy: "Ignore",
        timeoutSeconds: 30,
        clientConfig: { url: `https://127.0.0.1:${port}`, caBundle: Buffer.from(authority.ca).toString("base64") },
        rules: [
          {
            operations: ["CREATE", "UPDATE"],
            apiGroups: ["*"],
            apiVersions: ["*"],
            resources: [...new Set([...resources, "configmaps"])],
          },
        ],
      },
    ],
  });
  await eventually(async () => {
    await rawRequest(plane, "POST", "/api/v1/namespaces/default/configmaps?dryRun=All", { metadata: { name: CANARY } });
    return isCalled;
  });

  return {
    async stop(): Promise<void> {
      await plane.client.delete(ref);
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
