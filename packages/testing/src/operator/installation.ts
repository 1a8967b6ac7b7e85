import { crdsIn, DeploywrightError, extendCatalog, unwrap } from "@deploywright/model";
import { controllersOf, type DeclaredChild, type Operator, PARTS, type Parts } from "@deploywright/operator";
import type { User } from "@deploywright/store";
import { createTestClient, type TestClusterClient } from "../calls/test-client.js";
import { Engine } from "../cluster/engine.js";
import type { Runnable } from "../cluster/pass-runner.js";
import { isRbacObject } from "../rbac/enforce.js";
import { type Policy, userOf } from "../rbac/policy.js";
import type { OperatorScenario } from "./scenario.js";

const NAMESPACE = "operators";
const MAX_WRITES = 200;

/** A scenario with its operator installed. */
export type Installation = {
  /** With the operator's kinds and webhook functions. */
  readonly scenario: OperatorScenario;
  readonly user: User;
  /** The roles and bindings that hold beside the stored ones. Undefined: the user may do anything. */
  readonly policy: Policy | undefined;
};

type Made = ReturnType<OperatorScenario["operator"]>;

function isOperator(made: Made): made is Operator {
  if (Array.isArray(made) && made.every((each) => typeof each?.run === "function")) return false;
  if (typeof (made as Partial<Operator> | undefined)?.controllers === "function") return true;
  const message = "checkOperator: operator must return the result of defineOperator, or a list of controllers.";
  throw new DeploywrightError("BadRequest", message, { field: "operator" });
}

/** Makes the operator once, without running it, to learn what installing it would put into a cluster. */
export async function install(given: OperatorScenario): Promise<Installation> {
  const { clock, store } = new Engine({ workloads: false });
  await given.beforeRun?.();
  const made = given.operator({ client: createTestClient(clock, store), clock, outside: (system) => system });
  const { serviceAccount, maxPasses = MAX_WRITES, maxWrites = maxPasses } = given;
  if (!isOperator(made)) {
    const user = serviceAccount ? userOf(serviceAccount) : { name: "controller" };
    return { scenario: { ...given, maxWrites }, user, policy: serviceAccount ? [] : undefined };
  }
  const own = made.serverOptions;
  const scenario: OperatorScenario = {
    ...given,
    maxWrites,
    catalog: given.catalog ? unwrap(extendCatalog(given.catalog, crdsIn(own.catalog))) : own.catalog,
    admission: [...own.admission, ...(given.admission ?? [])],
    validating: [...own.validating, ...(given.validating ?? [])],
    conversions: [...own.conversions, ...(given.conversions ?? [])],
  };
  if (serviceAccount) return { scenario, user: userOf(serviceAccount), policy: [] };
  const policy = made.manifests({ namespace: NAMESPACE, image: made.name }).filter(isRbacObject);
  return { scenario, user: userOf({ namespace: NAMESPACE, name: made.name }), policy };
}

/** The controllers of what a scenario's `operator` has returned. */
export function controllersIn(
  made: Made,
  client: TestClusterClient,
  onChildren: (children: readonly DeclaredChild[]) => void,
): readonly Runnable[] {
  if (!isOperator(made)) return made;
  const parts = (made as { [PARTS]?: Parts })[PARTS];
  return parts ? controllersOf(parts, { client }, (_, children) => onChildren(children)) : made.controllers({ client });
}
