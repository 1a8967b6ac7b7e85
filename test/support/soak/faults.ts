import type { DeploywrightError, KubeObject } from "deploywright";
import type { ClusterClient } from "deploywright";
import type { ControlPlane } from "deploywright/testing";
import { eventually } from "../eventually.js";
import { answer, type Exchange, type Gateway, type Rule } from "./gateway.js";
import { NAMESPACE, SECRETS } from "./setting.js";

/** What a fault can reach. */
export type Scene = { plane: ControlPlane<ClusterClient>; gateway: Gateway; random: () => number };

/** Begins a fault. Its rules end with the round; what else it has to undo, the result does. */
type Fault = (scene: Scene) => Promise<(() => Promise<unknown>) | void> | void;

export const status = (code: number, reason: string) => ({
  kind: "Status",
  status: "Failure",
  code,
  reason,
  message: reason,
});

const CLIENT_ERRORS = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  409: "Conflict",
  413: "RequestEntityTooLarge",
  422: "Invalid",
  429: "TooManyRequests",
};
const SERVER_ERRORS = { 500: "InternalError", 503: "ServiceUnavailable", 504: "Timeout" };
const PAGES = [200, 404, 408, 421, 502, 503];

export const pick = <T>(random: () => number, choices: readonly T[]): T =>
  choices[Math.floor(random() * choices.length)] as T;

/** A fault that hits a third of all requests. */
const sometimes =
  (rule: (exchange: Exchange, random: () => number) => ReturnType<Rule>): Fault =>
  ({ gateway, random }) => {
    gateway.rules.push((exchange) => (random() < 1 / 3 ? rule(exchange, random) : undefined));
  };

const refusing = (errors: Record<number, string>): Fault =>
  sometimes((exchange, random) => {
    const [code, reason] = pick(random, Object.entries(errors));
    return answer(exchange, Number(code), status(Number(code), reason));
  });

export const FAULTS = {
  resets(scene) {
    scene.gateway.cutWatches();
    return sometimes(({ reply }, random) => (random() < 0.5 ? "lose" : (reply.destroy(), "taken")))(scene);
  },
  stalls(scene) {
    scene.gateway.silenceWatches();
    return sometimes(({ reply }, random) => (random() < 0.5 && reply.writeHead(200).flushHeaders(), "taken"))(scene);
  },
  "4xx answers": refusing(CLIENT_ERRORS),
  "5xx answers": refusing(SERVER_ERRORS),
  "gateway pages": sometimes((exchange, random) =>
    random() < 0.2 ? answer(exchange, 200, {}) : answer(exchange, pick(random, PAGES), "<h1>Gateway</h1>"),
  ),
  async "policy denials"({ plane }) {
    await setDenial(plane, true);
    return () => setDenial(plane, false);
  },
  /** The watches are kept away until their history is gone. */
  compaction({ plane, gateway }) {
    gateway.rules.push(({ isWatch, reply }) => (isWatch ? (reply.destroy(), "taken") : undefined));
    gateway.cutWatches();
    const etcd = async (path: string, body: object) =>
      (await fetch(`${plane.etcdEndpoint}/v3/kv/${path}`, { method: "POST", body: JSON.stringify(body) })).json();
    return Promise.resolve(async () => {
      const { header } = (await etcd("range", { key: "AA==" })) as { header: { revision: string } };
      await etcd("compaction", { revision: header.revision });
    });
  },
  /** Only the watches, so the leader goes on leading with nothing to go by. */
  "deaf watches"({ gateway }) {
    gateway.rules.push(({ isWatch, reply }) => (isWatch ? (reply.writeHead(200).flushHeaders(), "taken") : undefined));
    gateway.silenceWatches();
  },
} satisfies Record<string, Fault>;

const ADMISSION = "admissionregistration.k8s.io/v1";

/** While it is bound, no Secret can be written and no terminating Site released. */
export const POLICY: KubeObject = {
  apiVersion: ADMISSION,
  kind: "ValidatingAdmissionPolicy",
  metadata: { name: "freeze" },
  spec: {
    matchConstraints: {
      resourceRules: [
        {
          apiGroups: ["", "soak.example.com"],
          apiVersions: ["v1"],
          operations: ["CREATE", "UPDATE"],
          resources: ["secrets", "sites"],
        },
      ],
    },
    validations: [{ expression: "object.kind == 'Site' && !has(object.metadata.deletionTimestamp)" }],
  },
};

async function setDenial({ client }: ControlPlane<ClusterClient>, denies: boolean): Promise<void> {
  const binding = { apiVersion: ADMISSION, kind: "ValidatingAdmissionPolicyBinding" };
  const spec = { policyName: "freeze", validationActions: ["Deny"] };
  if (denies) await client.create({ ...binding, metadata: { name: "freeze" }, spec });
  else await client.delete({ ...binding, name: "freeze" });
  const probe = {
    apiVersion: SECRETS.apiVersion,
    kind: SECRETS.kind,
    metadata: { namespace: NAMESPACE, name: "probe" },
  };
  const isDenied = () =>
    client.dryRun("create", probe).then(
      () => false,
      (error: DeploywrightError) => error.reason === "Invalid",
    );
  await eventually(async () => (await isDenied()) === denies);
}
