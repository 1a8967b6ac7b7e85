// It needs no cluster, but its hundreds of runs belong with the slow tests.
import { expect, test } from "@jest/globals";
import { createDeploymentConfigControllers } from "deploywright/runtime";
import { checkOperator, formatConvergence, matchers, type OperatorScenario } from "deploywright/testing";
import { execHook, imageTrigger, manifest, stream, template } from "../support/deployment-configs.js";
import { BUGS, defined, example, plain } from "../support/planted-operators.js";

expect.extend(matchers);

const SLOW_MS = 600_000;
/** With FULL_CHECK=1 every scenario gets every fault. */
const sampled = (scenario: OperatorScenario, faults: OperatorScenario["faults"] = []): OperatorScenario =>
  process.env.FULL_CHECK ? scenario : { ...scenario, faults };

test("the example passes", () => expect(example).toConverge(), SLOW_MS);

test("so does a plain controller that does the same", () => expect(sampled(plain())).toConverge(), SLOW_MS);

test(
  "random values, times and uids are no failure",
  async () => {
    const scenario = defined({
      edit({ children, status }, db, { clock }) {
        children[3].metadata = { ...children[3].metadata, name: `budget-${db.metadata.uid.slice(0, 8)}` };
        children[2] = { object: children[2], rolloutTriggers: "auto" };
        status.host = `${new Date().toISOString()} ${clock.now()}`;
      },
    });
    await expect(sampled(scenario)).toConverge();
  },
  SLOW_MS,
);

test.each(Object.entries(BUGS))(
  "it is found that %s",
  async (name, [scenario, says]) => {
    const needsFault = /outside create|cleanup/.test(name);
    expect(formatConvergence(await checkOperator(sampled(scenario, needsFault ? ["serverError"] : [])))).toMatch(says);
  },
  SLOW_MS,
);

const web = { apiVersion: "apps.openshift.io/v1", kind: "DeploymentConfig", namespace: "prod", name: "web" };
const operator: OperatorScenario["operator"] = ({ client }) => createDeploymentConfigControllers({ client });

test(
  "the DeploymentConfig controllers pass with a rolling update",
  async () => {
    const scenario: OperatorScenario = {
      operator,
      objects: [manifest({ replicas: 1 })],
      steps: [(client) => client.patch(web, { spec: { template: template("web:2") } }, { type: "merge" })],
    };
    await expect(scenario).toConverge();
  },
  SLOW_MS,
);

test(
  "they pass with an image trigger and a hook",
  async () => {
    const strategy = { type: "Recreate", recreateParams: { pre: execHook("Abort") } };
    const objects = [manifest({ strategy, triggers: [imageTrigger()] }), stream("web", { latest: "web:2" })];
    await expect({ operator, objects }).toConverge();
  },
  SLOW_MS,
);

test(
  "after a crash, they report a rollout that is stuck in its hook as they would have",
  async () => {
    const objects = [manifest({ replicas: 1, strategy: { rollingParams: { pre: execHook("Abort") } } })];
    await expect({ operator, objects, pods: () => "stall" }).toConverge();
  },
  SLOW_MS,
);
