import { describe, expect, test } from "@jest/globals";
import { type ObservedRollout, planDeployer, type RolloutEvent } from "deploywright";
import {
  CANCELLED,
  configAt,
  deepFreeze,
  deploymentIn,
  ENCODED,
  execHook,
  PHASE,
  REASON,
  template,
} from "../../../../test/support/deployment-configs.js";

const PROGRESS = "deployer.deploywright/progress";

/** Version 2 of a config, rolling out over version 1. Nothing happens but what the deployer and the test do. */
class Run {
  now = 0;
  readonly config: any;
  deployments: any[];
  pods: any[] = [];
  readonly log: string[] = [];
  readonly events: RolloutEvent[] = [];
  requeueAfterMs: number | undefined;

  constructor(spec: any, old: number | null = spec.replicas ?? 2) {
    this.config = configAt(2, spec);
    this.deployments = [
      deploymentIn(this.config, "New"),
      ...(old === null ? [] : [deploymentIn(configAt(1), "Complete", old)]),
    ];
  }

  get annotations(): any {
    return this.deployments[0].metadata.annotations;
  }

  /** Plans and applies until the deployer has nothing to send. */
  rest(more: Partial<ObservedRollout> = {}): this {
    for (let pass = 0; pass < 50; pass++) {
      const observed = deepFreeze(
        JSON.parse(JSON.stringify({ config: this.config, deployments: this.deployments, pods: this.pods, ...more })),
      );
      const { actions, requeueAfterMs } = planDeployer(observed, this.now);
      this.requeueAfterMs = requeueAfterMs;
      for (const action of actions) this.apply(JSON.parse(JSON.stringify(action)));
      if (actions.every(({ type }) => type === "event")) return this;
    }
    throw new Error(`the deployer does not rest: ${this.log.join(", ")}`);
  }

  after(seconds: number): this {
    this.now += seconds * 1000;
    return this.rest();
  }

  /** Every wanted pod becomes available, and the others go. */
  ready(): this {
    for (const one of this.deployments)
      one.status = { replicas: one.spec.replicas, availableReplicas: one.spec.replicas };
    return this.after(1);
  }

  finish(): this {
    for (let step = 0; step < 30; step++) this.ready();
    return this;
  }

  pod(phase: string, reason?: string): this {
    this.pods.at(-1).status = { phase, reason };
    return this.rest();
  }

  private apply({ type, object, target, event, to, image }: any): void {
    if (type === "event") return void this.events.push(event);
    if (type === "tagImage") return void this.log.push(`tag ${to.namespace}/${to.name} ${image}`);
    if (type === "create") this.pods.push(object);
    if (type === "delete") this.pods = this.pods.filter(({ metadata }) => metadata.name !== target.name);
    if (type !== "update") return void this.log.push(`${type} ${(target ?? object.metadata).name}`);
    const index = this.deployments.findIndex(({ metadata }) => metadata.name === object.metadata.name);
    if (object.spec.replicas !== this.deployments[index].spec.replicas)
      this.log.push(`${object.metadata.name}=${object.spec.replicas}`);
    this.deployments[index] = object;
  }
}

const rolling = (rollingParams: object, spec: object = {}) => ({ strategy: { rollingParams }, ...spec });

describe("Rolling", () => {
  test.each([
    [2, {}, "web-2=1 web-1=1 web-2=2 web-1=0"],
    [4, { maxSurge: "100%" }, "web-2=4 web-1=0"],
    [4, { maxUnavailable: 2 }, "web-1=2 web-2=2 web-1=0 web-2=4"],
    [1, { maxSurge: 0, maxUnavailable: "1%" }, "web-1=0 web-2=1"],
  ])("%s replicas with %j", (replicas, params, expected) => {
    const run = new Run(rolling(params, { replicas })).rest().finish();
    expect([run.log.join(" "), run.annotations[PHASE]]).toEqual([expected, "Complete"]);
  });

  test("completion moves the desired count, and leaves no progress behind", () => {
    const { annotations } = new Run({}).finish();
    expect([
      annotations["openshift.io/deployment.replicas"],
      annotations["kubectl.kubernetes.io/desired-replicas"],
      annotations[PROGRESS],
    ]).toEqual(["2", undefined, undefined]);
  });

  test("waits out the update period before it lowers", () => {
    const run = new Run(rolling({ updatePeriodSeconds: 30 })).rest().ready();
    expect([run.log, run.requeueAfterMs]).toEqual([["web-2=1"], 29_000]);
    expect(run.after(29).log).toEqual(["web-2=1", "web-1=1"]);
  });

  test("a first version goes straight to its count, and waits for all of it", () => {
    const run = new Run({ replicas: 5 }, null).rest();
    expect([run.log, run.annotations[PHASE]]).toEqual([["web-2=5"], "Running"]);
    expect(run.ready().annotations[PHASE]).toBe("Complete");
  });

  test("times out only when no count has changed for that long", () => {
    const run = new Run(rolling({ timeoutSeconds: 60 })).rest().after(58).ready().ready();
    expect([run.after(59).annotations[PHASE], run.requeueAfterMs]).toEqual(["Running", 1000]);
    expect(run.after(1).annotations).toMatchObject({
      [PHASE]: "Failed",
      [REASON]: expect.stringContaining("timed out after 60s"),
    });
  });

  test("a deployer that was down past the timeout goes on, if the pods are ready", () => {
    const run = new Run({}).rest();
    run.now += 3600_000;
    expect(run.finish().annotations[PHASE]).toBe("Complete");
  });

  test("a superseded rollout's pods serve until they are replaced", () => {
    const run = new Run(rolling({ maxSurge: 1 }, { replicas: 4 }), 1);
    run.deployments[1] = deploymentIn(configAt(0), "Complete", 1);
    run.deployments.push(deploymentIn(configAt(1), "Failed", 4, 3));
    expect(run.rest().log).toEqual(["web-1=3"]);
    expect([run.finish().annotations[PHASE], run.deployments.map(({ spec }) => spec.replicas)]).toEqual([
      "Complete",
      [4, 0, 0],
    ]);
  });

  test("a test version waits for its pods, and ends with none", () => {
    const run = new Run({ test: true }, 0).rest();
    expect([run.annotations[PHASE], run.finish().log]).toEqual(["Running", ["web-2=2", "web-2=0"]]);
  });
});

describe("Recreate", () => {
  const recreate = (recreateParams: object = {}) => ({ replicas: 3, strategy: { type: "Recreate", recreateParams } });
  const oldPod = () => ({
    metadata: {
      name: "web-1-x",
      namespace: "prod",
      labels: { deployment: "web-1" },
      deletionTimestamp: "2030-01-01T00:00:00Z",
    },
  });

  test("takes its steps in order, and does not wait for the last pods", () => {
    const run = new Run(recreate({ pre: execHook("Abort"), mid: execHook("Abort"), post: execHook("Abort") }));
    run.rest().pod("Succeeded").ready().pod("Succeeded").ready().pod("Succeeded");
    expect(run.log.join(" ")).toBe(
      "create web-2-hook-pre web-1=0 create web-2-hook-mid web-2=1 web-2=3 create web-2-hook-post",
    );
    expect(run.annotations[PHASE]).toBe("Complete");
  });

  test("waits for a terminating pod, but past the timeout only warns", () => {
    const run = new Run(recreate({ timeoutSeconds: 30 }));
    run.pods = [oldPod()];
    expect(run.rest().ready().log).toEqual(["web-1=0"]);
    expect([run.after(29).log, run.events]).toMatchObject([
      ["web-1=0", "web-2=1"],
      [{ type: "Warning", reason: "OldPodsRemain" }],
    ]);
    expect([run.after(29).annotations[PHASE], run.after(1).annotations[PHASE]]).toEqual(["Running", "Failed"]);
  });

  test("without an old version, goes straight to its count", () => {
    expect(new Run(recreate(), null).finish().log).toEqual(["web-2=3"]);
  });
});

describe("hooks", () => {
  test("the pod has the container's image, resources and variables, and only the listed volumes", () => {
    const mounts = ["data", "cache"].map((name) => ({ name, mountPath: `/${name}` }));
    const container = {
      env: [
        { name: "A", value: "1" },
        { name: "B", value: "1" },
      ],
      resources: { limits: { cpu: "1" } },
      volumeMounts: mounts,
      ports: [{ containerPort: 80 }],
    };
    const pod = template("web:2", container, {
      serviceAccountName: "app",
      volumes: mounts.map(({ name }) => ({ name, emptyDir: {} })),
    });
    const pre = execHook("Retry", { env: [{ name: "A", value: "hook" }], volumes: ["data"] });
    const [{ metadata, spec }] = new Run({
      template: pod,
      strategy: { labels: { team: "a" }, activeDeadlineSeconds: 900, rollingParams: { pre } },
    }).rest().pods;
    expect(metadata.labels).toEqual({
      team: "a",
      "openshift.io/deployer-pod-for.name": "web-2",
      "openshift.io/deployer-pod.type": "hook-pre",
    });
    expect(metadata.ownerReferences).toEqual([
      { apiVersion: "v1", kind: "ReplicationController", name: "web-2", uid: "web-2-uid" },
    ]);
    expect(spec).toMatchObject({
      restartPolicy: "OnFailure",
      activeDeadlineSeconds: 900,
      serviceAccountName: "app",
      volumes: [{ name: "data" }],
    });
    const env = Object.entries({
      A: "hook",
      B: "1",
      OPENSHIFT_DEPLOYMENT_NAME: "web-2",
      OPENSHIFT_DEPLOYMENT_NAMESPACE: "prod",
    }).map(([name, value]) => ({ name, value }));
    expect(spec.containers).toEqual([
      {
        name: "lifecycle",
        image: "web:2",
        command: ["migrate"],
        env,
        resources: container.resources,
        volumeMounts: [mounts[0]],
      },
    ]);
  });

  test.each([
    ["pre", "Abort", "Failed"],
    ["post", "Abort", "Failed"],
    ["pre", "Ignore", "Complete"],
    ["post", "Ignore", "Complete"],
  ])("a %s hook that fails under %s: %s, and its pod stays", (point, policy, phase) => {
    const run = new Run(rolling({ [point]: execHook(policy) })).finish().pod("Failed").finish();
    expect([run.annotations[PHASE], run.pods.length]).toEqual([phase, 1]);
  });

  test("Retry replaces an evicted pod after a pause, until the deadline", () => {
    const run = new Run(rolling({ pre: execHook("Retry") })).rest().pod("Failed", "Evicted");
    expect([run.log.length, run.requeueAfterMs]).toEqual([1, 10_000]);
    expect(run.after(10).log).toEqual(["create web-2-hook-pre", "delete web-2-hook-pre", "create web-2-hook-pre"]);
    expect(run.pods[0].spec.activeDeadlineSeconds).toBe(21_590);
    expect([run.after(21_590).annotations[REASON], run.pods]).toEqual([
      expect.stringContaining("activeDeadlineSeconds"),
      [],
    ]);
  });

  test("a hook may outlast the timeout, which starts again after it", () => {
    expect(
      new Run(rolling({ pre: execHook("Abort") })).rest().after(5000).pod("Succeeded").after(599).annotations[PHASE],
    ).toBe("Running");
  });

  test("a hook whose pod is deleted fails, and does not run twice", () => {
    const run = new Run(rolling({ pre: execHook("Abort") })).rest();
    run.pods = [];
    expect([run.rest().annotations[REASON], run.pods]).toEqual([
      "the pre hook failed: pod web-2-hook-pre was deleted",
      [],
    ]);
  });

  test("a refused pod is tried until the timeout, unless that cannot help", () => {
    const refused = (retryable: boolean) => ({ refusal: { message: "over quota", retryable } });
    const run = new Run(rolling({ pre: execHook("Abort") })).rest(refused(true));
    expect([run.annotations[PHASE], run.events[0]?.reason]).toEqual(["Running", "FailedCreate"]);
    run.now += 600_000;
    expect(run.rest(refused(true)).annotations[REASON]).toContain("over quota");
    expect(new Run(rolling({ pre: execHook("Abort") })).rest(refused(false)).annotations[PHASE]).toBe("Failed");
  });

  test("an unknown container fails the hook", () => {
    expect(
      new Run(rolling({ pre: execHook("Abort", { containerName: "gone" }) })).rest().annotations[REASON],
    ).toContain('no container named "gone"');
  });

  test("tagImages writes to another namespace only if that is allowed", () => {
    const spec = rolling({
      pre: {
        failurePolicy: "Abort",
        tagImages: [{ to: { kind: "ImageStreamTag", namespace: "live", name: "web:ok" } }],
      },
    });
    expect(new Run(spec).rest()).toMatchObject({
      log: [],
      annotations: { [REASON]: expect.stringContaining("taggableNamespaces") },
    });
    expect(new Run(spec).rest({ taggableNamespaces: ["live"] }).log[0]).toBe("tag live/web:ok registry.example/web:1");
  });
});

describe("Custom", () => {
  const custom = {
    strategy: {
      type: "Custom",
      customParams: { image: "mine:1", command: ["go"], environment: [{ name: "A", value: "1" }] },
    },
  };

  test.each([
    ["Succeeded", "Complete"],
    ["Failed", "Failed"],
  ])("the phase follows a pod that ends as %s, and nothing is scaled", (end, phase) => {
    const run = new Run(custom);
    expect([
      run.rest().annotations[PHASE],
      run.pod("Running").annotations[PHASE],
      run.pod(end).annotations[PHASE],
    ]).toEqual(["Pending", "Running", phase]);
    expect(run.log).toEqual(["create web-2-deploy"]);
    expect(run.pods[0].spec).toMatchObject({
      serviceAccountName: "deployer",
      containers: [{ image: "mine:1", command: ["go"], env: [{ name: "A" }, {}, {}] }],
    });
  });

  test("fails on a stranger's pod of that name, and without an image", () => {
    const run = new Run(custom);
    run.pods = [{ metadata: { name: "web-2-deploy", namespace: "prod" }, status: { phase: "Succeeded" } }];
    expect([run.rest().annotations[REASON], run.log]).toEqual(["an unrelated pod web-2-deploy exists", []]);
    expect(new Run({ strategy: { type: "Custom", customParams: {} } }).rest().annotations[REASON]).toContain(
      "customParams.image",
    );
  });
});

test("cancelling deletes the hook's pod, and fails the deployment with its reason intact", () => {
  const run = new Run(rolling({ pre: execHook("Abort") })).rest();
  Object.assign(run.annotations, { [CANCELLED]: "true", [REASON]: "cancelled by the user" });
  expect([run.rest().pods, run.annotations[PHASE], run.annotations[REASON]]).toEqual([
    [],
    "Failed",
    "cancelled by the user",
  ]);
});

test("a retry gets new timeouts, and new hook pods", () => {
  const run = new Run(rolling({ pre: execHook("Abort") })).rest().pod("Failed").after(100_000);
  run.annotations[PHASE] = "New";
  expect(run.rest().pod("Succeeded").finish().annotations[PHASE]).toBe("Complete");
  expect(run.log.slice(0, 3)).toEqual(["create web-2-hook-pre", "delete web-2-hook-pre", "create web-2-hook-pre"]);
});

test.each(["{", '{"v":2}', '{"v":1,"stage":"post","startedAt":"x"}'])(
  "progress of %s starts over, without repeating a finished hook",
  (text) => {
    const run = new Run(rolling({ pre: execHook("Abort") })).rest().pod("Succeeded");
    run.annotations[PROGRESS] = text;
    expect([run.finish().annotations[PHASE], run.log.filter((line) => line.startsWith("create")).length]).toEqual([
      "Complete",
      1,
    ]);
  },
);

test("fails a deployment that it cannot decode, and leaves one alone that is another deployer's", () => {
  const [garbled, foreign] = [new Run({}), new Run({})];
  garbled.annotations[ENCODED] = "{";
  foreign.annotations["deploy.openshift.io/deployer-pod.ignore"] = "";
  expect([garbled.rest().annotations[PHASE], foreign.rest().annotations[PHASE]]).toEqual(["Failed", "New"]);
});
