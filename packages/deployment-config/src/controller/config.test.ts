import { describe, expect, test } from "@jest/globals";
import { decodeDeploymentConfig, planDeploymentConfig, planTriggers, type RolloutPlan, unwrap } from "deploywright";
import {
  CANCELLED,
  configAt,
  deepFreeze,
  deploymentIn,
  ENCODED,
  imageTrigger,
  template,
} from "../../../../test/support/deployment-configs.js";

const NOW = Date.UTC(2030, 0, 1);
const plan = (config: any, deployments: any[] = [], now = NOW) =>
  planDeploymentConfig(deepFreeze({ config, deployments }), now);
const version = (n: number, phase: string, replicas = 0, available = replicas) =>
  deploymentIn(configAt(n), phase, replicas, available);
const statusOf = ({ actions }: RolloutPlan): any =>
  (actions.find(({ type }) => type === "updateStatus") as any)?.object.status;
const conditionOf = (planned: RolloutPlan, type: string) =>
  statusOf(planned).conditions.find((condition: any) => condition.type === type);
const eventsOf = ({ actions }: RolloutPlan) =>
  actions.flatMap((action) => (action.type === "event" ? action.event : []));

/** The writes to deployments, as `verb name replicas`. */
function writes({ actions }: RolloutPlan): string[] {
  return actions.flatMap((action: any) => {
    if (action.type === "delete") return `delete ${action.target.name}`;
    return action.object?.kind === "ReplicationController"
      ? `${action.type} ${action.object.metadata.name} ${action.object.spec.replicas}`
      : [];
  });
}

const deleting = (config: any) => ({
  ...config,
  metadata: { ...config.metadata, deletionTimestamp: "2030-01-01T00:00:00Z" },
});
const withMetadata = (object: any, metadata: object) => ({ ...object, metadata: { ...object.metadata, ...metadata } });
const complete = (...versions: number[]) => versions.map((n) => version(n, "Complete"));

test.each<[string, any, any[], string[]]>([
  ["version 0 has no deployment", configAt(0), [], []],
  ["creates the latest deployment", configAt(2), [version(1, "Complete", 2)], ["create web-2 0"]],
  ["a blank image stops it", configAt(1, { template: template(" ") }), [], []],
  [
    "leaves a rollout to the deployer",
    configAt(2, { replicas: 9 }),
    [version(1, "Complete", 1), version(2, "Running", 1)],
    [],
  ],
  ["scales the active version", configAt(1, { replicas: 5 }), [version(1, "Complete", 2)], ["update web-1 5"]],
  ["absent replicas are 0", configAt(1, { replicas: undefined }), [version(1, "Complete", 2)], ["update web-1 0"]],
  [
    "restores the last good version, down first",
    configAt(3),
    [version(1, "Complete"), version(2, "Complete", 1), version(3, "Failed", 2)],
    ["update web-3 0", "update web-2 2"],
  ],
  ["a test config keeps no pods", configAt(1, { test: true }), [version(1, "Complete", 2)], ["update web-1 0"]],
  [
    "paused: prunes, but neither scales nor creates",
    configAt(3, { paused: true, revisionHistoryLimit: 0 }),
    complete(1, 2),
    ["delete web-1"],
  ],
  ["being deleted: does nothing", deleting(configAt(2)), complete(1), []],
  [
    "prunes the oldest, by number",
    configAt(11, { replicas: 0, revisionHistoryLimit: 1 }),
    complete(10, 2, 11, 9),
    ["delete web-2", "delete web-9"],
  ],
  [
    "prunes nothing newer than the active version",
    configAt(4, { replicas: 0, revisionHistoryLimit: 0 }),
    [...complete(1, 2), version(3, "Failed"), version(4, "Failed")],
    ["delete web-1"],
  ],
  [
    "without an active version, keeps only the latest",
    configAt(2, { revisionHistoryLimit: 0 }),
    [version(1, "Failed"), version(2, "Failed")],
    ["delete web-1"],
  ],
  [
    "prunes nothing that has replicas",
    configAt(2, { revisionHistoryLimit: 0 }),
    [version(1, "Complete", 1), version(2, "Complete", 2)],
    ["update web-1 0"],
  ],
])("%s", (_, config, deployments, expected) => expect(writes(plan(config, deployments))).toEqual(expected));

test("cancels a superseded rollout, and creates the next only once it has finished", () => {
  const [cancel]: any[] = plan(configAt(2), [version(1, "Running", 1)]).actions;
  expect(cancel.object.metadata.annotations[CANCELLED]).toBe("true");
  expect(writes(plan(configAt(2), [cancel.object]))).toEqual([]);
  expect(writes(plan(configAt(2), [version(1, "Failed", 1)]))).toEqual(["create web-2 0"]);
});

test("a deployment holds the config with its defaults, and without its bookkeeping", () => {
  const config = withMetadata(configAt(1, { future: 1 }), {
    resourceVersion: "9",
    annotations: { "applied.deploywright/me": "1", note: "x" },
  });
  const held: any = unwrap(decodeDeploymentConfig((plan(config).actions[0] as any).object));
  expect(held.metadata).toEqual({ name: "web", namespace: "prod", uid: "config-uid", annotations: { note: "x" } });
  expect(held.spec).toMatchObject({ future: 1, strategy: { type: "Rolling" }, selector: { app: "web" } });
});

describe("ownership", () => {
  const orphan = withMetadata(version(3, "Complete", 2), { ownerReferences: undefined });

  test("adopts an orphan, and then catches up with its version one at a time", () => {
    const [adopt]: any[] = plan(configAt(1), [orphan]).actions;
    expect(adopt).toMatchObject({
      type: "adopt",
      object: { metadata: { ownerReferences: [{ uid: "config-uid", controller: true }] } },
    });
    expect(plan(configAt(1), [adopt.object]).actions).toMatchObject([{ object: { status: { latestVersion: 2 } } }]);
  });

  test("adopts nothing while being deleted, or from another namespace", () => {
    expect(writes(plan(deleting(configAt(3)), [orphan]))).toEqual([]);
    expect(writes(plan(configAt(0), [withMetadata(orphan, { namespace: "other" })]))).toEqual([]);
  });

  test("releases one that lost its label", () => {
    const { actions } = plan(configAt(1), [withMetadata(version(1, "Complete", 2), { labels: {} })]);
    expect(actions).toMatchObject([{ type: "update", object: { metadata: { ownerReferences: [] } } }]);
  });

  test("reports a namesake that another owner controls, and leaves it alone", () => {
    const planned = plan(configAt(3), [
      withMetadata(orphan, { ownerReferences: [{ uid: "other", controller: true }] }),
    ]);
    expect([writes(planned), conditionOf(planned, "Progressing").reason]).toEqual([
      [],
      "ReplicationControllerCreateError",
    ]);
  });
});

describe("status", () => {
  test("sums the deployments", () => {
    expect(statusOf(plan(configAt(2), [version(1, "Complete", 2, 1), version(2, "Running", 3, 0)]))).toMatchObject({
      replicas: 5,
      updatedReplicas: 3,
      availableReplicas: 1,
      readyReplicas: 1,
      unavailableReplicas: 4,
    });
  });

  test.each([
    ["Rolling", 3, "True"],
    ["Rolling", 2, "False"],
    ["Recreate", 3, "False"],
    ["Recreate", 4, "True"],
  ])("%s with %s of 4 available: %s", (type, available, expected) => {
    expect(
      conditionOf(
        plan(configAt(1, { replicas: 4, strategy: { type } }), [version(1, "Complete", 4, available)]),
        "Available",
      ).status,
    ).toBe(expected);
  });

  test.each([
    ["New", "True", "NewReplicationControllerCreated"],
    ["Pending", "Unknown", undefined],
    ["Running", "True", "ReplicationControllerUpdated"],
    ["Complete", "True", "NewReplicationControllerAvailable"],
    ["Failed", "False", "ProgressDeadlineExceeded"],
  ])("Progressing of a %s deployment, and a later pass is quiet", (phase, status, reason) => {
    const deployments = [version(1, phase, phase === "Failed" ? 0 : 2)];
    const planned = plan(configAt(1), deployments);
    const condition = conditionOf(planned, "Progressing");
    expect([condition.status, condition.reason]).toEqual([status, reason]);
    expect(plan({ ...configAt(1), status: statusOf(planned) }, deployments, NOW + 60_000).actions).toEqual([]);
  });

  test("progress resets the times, and a new reason alone keeps the transition time", () => {
    const config = { ...configAt(1), status: statusOf(plan(configAt(1), [version(1, "Running", 1)])) };
    const times = (deployment: any) => {
      const { lastTransitionTime, lastUpdateTime } = conditionOf(plan(config, [deployment], NOW + 5000), "Progressing");
      return [lastTransitionTime.slice(-3), lastUpdateTime.slice(-3)];
    };
    expect([times(version(1, "Running", 2)), times(version(1, "Complete", 2))]).toEqual([
      ["05Z", "05Z"],
      ["00Z", "05Z"],
    ]);
  });

  test("a spec is not observed while its rollout is due or under way", () => {
    const observed = (spec: object, phase: string) =>
      statusOf(plan(configAt(1, spec), [version(1, phase, 2)])).observedGeneration;
    expect([
      observed({}, "Complete"),
      observed({}, "Running"),
      observed({ template: template("web:2") }, "Complete"),
    ]).toEqual([1, 0, 0]);
  });

  test("a crash between creating a deployment and reporting it loses nothing", () => {
    const after = (spec: object) => statusOf(plan(configAt(1, spec), [version(1, "New")])).observedGeneration;
    expect([after({}), after({ replicas: 5 })]).toEqual([1, 0]);
    expect(conditionOf(plan(configAt(1), [version(1, "Running")]), "Progressing").reason).toBe(
      "NewReplicationControllerCreated",
    );
  });

  test("names the image of a manual trigger that holds the first version back", () => {
    const planned = plan(
      configAt(0, {
        triggers: [{ type: "ConfigChange" }, imageTrigger("db:15", { automatic: false }, { namespace: "shared" })],
      }),
    );
    expect(conditionOf(planned, "ImagesResolved")).toMatchObject({
      status: "False",
      message: expect.stringMatching(/shared\/db:15.*start a rollout/),
    });
  });

  test("says why a deployment could not be created, or decoded", () => {
    const refused = planDeploymentConfig(
      { config: configAt(1), deployments: [], refusal: { message: "over quota", retryable: true } },
      NOW,
    );
    expect(conditionOf(refused, "Progressing")).toMatchObject({ status: "False", message: "over quota" });
    const garbled = version(1, "Complete", 1);
    garbled.metadata.annotations[ENCODED] = "{";
    const planned = plan(configAt(1), [garbled]);
    expect([conditionOf(planned, "Progressing").reason, writes(planned)]).toEqual([
      "UndecodableDeployment",
      ["update web-1 2"],
    ]);
  });

  test.each<[string, any]>([
    ["spec.replicas", configAt(1, { replicas: -1 })],
    ["spec.triggers", configAt(1, { triggers: "all" })],
    ["spec.template", { ...configAt(1), spec: undefined, status: undefined }],
    ["spec", { ...configAt(1), spec: 7 }],
  ])("an invalid %s gets a condition and one Event, and no other write", (field, config) => {
    const deployments = [version(1, "Complete", 2)];
    const planned = plan(config, deployments);
    const message = expect.stringContaining(field);
    expect(conditionOf(planned, "Progressing")).toMatchObject({ status: "False", reason: "InvalidConfig", message });
    expect([eventsOf(planned), writes(planned)]).toEqual([[{ type: "Warning", reason: "InvalidConfig", message }], []]);
    expect(plan({ ...config, status: statusOf(planned) }, deployments, NOW + 60_000)).toEqual({ actions: [] });
    expect(planTriggers({ config, deployments })).toEqual({ actions: [] });
  });
});

test.each<[string, any, any[], number | undefined]>([
  ["a new config", { ...configAt(0), status: undefined }, [], 1],
  ["a template change", configAt(1, { template: template("web:2") }), complete(1), 2],
  ["a change during a rollout", configAt(1, { template: template("web:2") }), [version(1, "Running")], 2],
  [
    "a change before the latest deployment is made",
    configAt(2, { template: template("web:2") }),
    complete(1),
    undefined,
  ],
  [
    "a default that is spelled out",
    configAt(1, { template: template(undefined, { imagePullPolicy: "IfNotPresent" }) }),
    complete(1),
    undefined,
  ],
  ["a paused config", configAt(0, { paused: true }), [], undefined],
  [
    "an image that is about to be put back",
    configAt(0, { triggers: [imageTrigger("web:1", { lastTriggeredImage: "web@1" })] }),
    [],
    undefined,
  ],
])("the trigger controller, given %s", (_, config, deployments, expected) => {
  expect(statusOf(planTriggers(deepFreeze({ config, deployments })))?.latestVersion).toBe(expected);
});
