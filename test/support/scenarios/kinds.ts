// Each kind's defaults, validation and immutable fields, run on the memory client and on the real server.
import { normalize, plan, reconcile, unwrap } from "deploywright";
import { converge, editAs } from "../laws.js";
import { freshName, objectOf } from "../objects.js";

const RBAC = "rbac.authorization.k8s.io/v1";
const NETWORKING = "networking.k8s.io/v1";
const pod = (restartPolicy?: string) => ({
  metadata: { labels: { app: "a" } },
  spec: { restartPolicy, containers: [{ name: "app", image: "web:1" }] },
});
const claim = (more = {}) => ({
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage: "1024Mi" } },
  ...more,
});
const scaling = (more = {}) => ({
  spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 3, ...more },
});
const backend = (port) => ({ service: { name: "web", port } });
const service = (more = {}) => ({ spec: { ports: [{ port: 80 }], ...more } });
const binding = (name, subjects) => ({ roleRef: { kind: "ClusterRole", name }, subjects });
const statefulSet = (more = {}) => ({
  spec: {
    replicas: 0,
    selector: { matchLabels: { app: "a" } },
    template: pod(),
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim() }],
    ...more,
  },
});
const readPods = { apiGroups: [""], resources: ["pods"], verbs: ["get"] };

/** Per kind: states that it can go through in any order, and changes from the first that it refuses. */
export const KINDS: [string, string, object[], [object, string, string][]][] = [
  [
    "v1",
    "Service",
    [
      service(),
      service({ type: "NodePort", externalTrafficPolicy: "Local" }),
      service({ type: "LoadBalancer", externalTrafficPolicy: "Local", loadBalancerSourceRanges: ["10.0.0.0/8"] }),
      service({
        type: "LoadBalancer",
        ports: [
          { name: "a", port: 53 },
          { name: "b", port: 53, protocol: "UDP", targetPort: "dns" },
        ],
      }),
      service({ sessionAffinity: "ClientIP", clusterIP: "", externalIPs: ["10.1.1.1"] }),
      { spec: { type: "ExternalName", externalName: "example.com" } },
    ],
    [
      [service({ clusterIP: "None" }), "Immutable", "spec.clusterIP"],
      [service({ ports: [{ port: 80 }, { port: 81 }] }), "Invalid", "spec.ports[port=80,protocol=TCP].name"],
      [service({ ports: [{ port: 80, nodePort: 30080 }] }), "Invalid", "spec.ports[port=80,protocol=TCP].nodePort"],
      [
        service({ ports: [{ port: 80, targetPort: "8080" }] }),
        "Invalid",
        "spec.ports[port=80,protocol=TCP].targetPort",
      ],
    ],
  ],
  [
    "apps/v1",
    "StatefulSet",
    [
      statefulSet(),
      statefulSet({ updateStrategy: { type: "RollingUpdate" } }),
      statefulSet({ updateStrategy: { type: "OnDelete" }, revisionHistoryLimit: -1 }),
    ],
    [
      [statefulSet({ volumeClaimTemplates: [] }), "Immutable", "spec.volumeClaimTemplates"],
      [
        statefulSet({
          template: {
            ...pod(),
            spec: { containers: [{ name: "app", image: "web:1", lifecycle: { preStop: { sleep: { seconds: 31 } } } }] },
          },
        }),
        "Invalid",
        "spec.template.spec.containers[name=app].lifecycle.preStop.sleep",
      ],
    ],
  ],
  [
    "batch/v1",
    "Job",
    [
      { spec: { template: pod("Never"), suspend: true } },
      { metadata: { labels: { team: "a" } }, spec: { template: pod("Never"), suspend: true, backoffLimit: 1 } },
    ],
    [[{ spec: { template: pod("OnFailure"), suspend: true } }, "Immutable", "spec.template"]],
  ],
  [
    "v1",
    "ConfigMap",
    [
      { data: { a: "1" } },
      { binaryData: { a: "MQ==\n" } },
      JSON.parse('{"data":{"__proto__":"x","constructor":"y","toString":"z"}}'),
      {},
    ],
    [[{ data: { "a b": "1" } }, "Invalid", 'data["a b"]']],
  ],
  [
    "v1",
    "Secret",
    [{ stringData: { a: "ü" } }, { data: { b: "" }, type: "" }],
    [[{ type: "kubernetes.io/basic-auth", stringData: { username: "a" } }, "Immutable", "type"]],
  ],
  [
    "v1",
    "ServiceAccount",
    [
      {},
      {
        automountServiceAccountToken: false,
        imagePullSecrets: [{ name: "a" }],
        secrets: [{ name: "b", namespace: "default" }],
      },
    ],
    [],
  ],
  [
    "v1",
    "PersistentVolumeClaim",
    [{ spec: claim({ dataSource: { kind: "PersistentVolumeClaim", name: "old" } }) }],
    [[{ spec: claim({ accessModes: ["ReadWriteMany"] }) }, "Immutable", "spec.accessModes"]],
  ],
  [
    "v1",
    "PersistentVolumeClaim",
    [{ spec: claim({ dataSource: { apiGroup: "example.com", kind: "Backup", name: "a" } }) }],
    [],
  ],
  [
    "autoscaling/v1",
    "HorizontalPodAutoscaler",
    [scaling(), scaling({ minReplicas: 2, targetCPUUtilizationPercentage: 50 })],
    [[scaling({ minReplicas: 4 }), "Invalid", "spec.maxReplicas"]],
  ],
  [
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    [
      scaling(),
      scaling({ behavior: {} }),
      scaling({ behavior: { scaleDown: { stabilizationWindowSeconds: 0 } } }),
      scaling({
        metrics: [
          { type: "Resource", resource: { name: "memory", target: { type: "AverageValue", averageValue: "1024Mi" } } },
        ],
      }),
    ],
    [],
  ],
  [
    "policy/v1",
    "PodDisruptionBudget",
    [
      { spec: { minAvailable: 0, selector: {} } },
      { spec: { maxUnavailable: "10%", selector: { matchLabels: { a: "b" } } } },
    ],
    [[{ spec: { minAvailable: 1, maxUnavailable: 1 } }, "Invalid", "spec"]],
  ],
  [
    NETWORKING,
    "Ingress",
    [
      { spec: { defaultBackend: backend({ number: 80 }) } },
      {
        spec: {
          defaultBackend: backend({ name: "http" }),
          rules: [
            {
              host: "*.example.com",
              http: { paths: [{ path: "/", pathType: "Prefix", backend: backend({ number: 80 }) }] },
            },
          ],
        },
      },
    ],
    [
      [
        { spec: { rules: [{ http: { paths: [{ path: "/", backend: backend({ number: 80 }) }] } }] } },
        "Invalid",
        "spec.rules[0].http.paths[0].pathType",
      ],
    ],
  ],
  [
    NETWORKING,
    "NetworkPolicy",
    [
      { spec: { podSelector: {} } },
      { spec: { egress: [{}], ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 80 }] }] } },
      { spec: { ingress: [], policyTypes: ["Egress"] } },
    ],
    [[{ spec: { ingress: [{ from: [{}] }] } }, "Invalid", "spec.ingress[0].from[0]"]],
  ],
  [
    RBAC,
    "Role",
    [{ rules: [readPods] }, { rules: [] }],
    [[{ rules: [{ ...readPods, verbs: [] }] }, "Invalid", "rules[0].verbs"]],
  ],
  [RBAC, "ClusterRole", [{ rules: [readPods] }, { rules: [{ nonResourceURLs: ["/metrics"], verbs: ["get"] }] }], []],
  [
    RBAC,
    "RoleBinding",
    [
      binding("view", [{ kind: "User", name: "a" }]),
      binding("view", [{ kind: "ServiceAccount", name: "b", apiGroup: "" }]),
    ],
    [[binding("edit", []), "Immutable", "roleRef"]],
  ],
  [
    RBAC,
    "ClusterRoleBinding",
    [binding("view", [{ kind: "Group", name: "a" }]), binding("view", undefined)],
    [[binding("view", [{ kind: "ServiceAccount", name: "b" }]), "Invalid", "subjects[0].namespace"]],
  ],
  [
    "v1",
    "Namespace",
    [{}, { metadata: { labels: { team: "a" } } }],
    [[{ metadata: { labels: { team: "a b" } } }, "Invalid", "metadata.labels"]],
  ],
  [
    "v1",
    "ResourceQuota",
    [
      { spec: { hard: { cpu: "1000m", pods: 9000 }, scopes: ["Terminating"] } },
      { spec: { hard: { memory: "1024Gi" }, scopes: ["Terminating"] } },
    ],
    [],
  ],
];

const ASSIGNED =
  /^(status|uid|resourceVersion|generation|creationTimestamp|managedFields|annotations|clusterIPs?|nodePort|healthCheckNodePort)$|controller-uid|job-name/;

/** An object without what the server chose for it. */
function chosenPart(object) {
  const { selector, ...spec } = object.spec ?? {};
  const text = JSON.stringify(object.kind === "Job" ? { ...object, spec } : object, (key, value) =>
    ASSIGNED.test(key) ? undefined : (value ?? undefined),
  );
  return JSON.parse(text);
}

export function describeKinds(host: { client: any }): void {
  describe.each(KINDS)("%s %s", (apiVersion, kind, states, refusals) => {
    test.each(["shared", "exclusive"])("%s mode reaches each state from each other, and rests there", async (mode) => {
      const name = freshName();
      for (const state of states.flatMap((from) => states.flatMap((to) => [from, to]))) {
        const desired = objectOf(apiVersion, kind, name, state);
        const { object, overridden, warnings } = await converge(host.client, desired, { mode });
        expect([chosenPart(object), overridden, warnings]).toEqual([chosenPart(normalize(desired)), [], []]);
      }
    });

    for (const [state, reason, field] of refusals) {
      test(`plan refuses what the server refuses at ${field}`, async () => {
        const name = freshName();
        const { object } = await reconcile<any>(host.client, objectOf(apiVersion, kind, name, states[0]));
        const desired = objectOf(apiVersion, kind, name, state);
        expect(() => unwrap(plan(desired, object))).toThrow(expect.objectContaining({ reason, field }));
        const blindly = ({ metadata, spec, ...rest }: any, live: any) => {
          // A Job is refused for lacking its generated selector and labels, which is not the point here.
          const job = kind === "Job" && {
            ...live.spec,
            template: { ...spec.template, metadata: live.spec.template.metadata },
          };
          Object.assign(live, rest, { spec: job || spec, metadata: { ...live.metadata, labels: metadata.labels } });
        };
        await expect(editAs(host.client, "person", object, (live) => blindly(desired, live))).rejects.toMatchObject({
          code: 422,
        });
      });
    }
  });

  test("a Service keeps its address and node ports through renames, renumbering and a swap", async () => {
    const name = freshName();
    const apply = async (ports) =>
      (await converge(host.client, objectOf("v1", "Service", name, service({ type: "NodePort", ports })))).object.spec;
    const first = await apply([
      { name: "a", port: 80 },
      { name: "b", port: 81 },
    ]);
    const [a, b] = first.ports.map((port) => port.nodePort);
    const second = await apply([
      { name: "renamed", port: 80 },
      { name: "b", port: 82 },
    ]);
    expect([second.clusterIP, ...second.ports.map((port) => port.nodePort)]).toEqual([first.clusterIP, a, b]);
    expect(
      (
        await apply([
          { name: "renamed", port: 80, nodePort: b },
          { name: "b", port: 82 },
        ])
      ).ports[0].nodePort,
    ).toBe(b);
  });
}
