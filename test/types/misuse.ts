// What must not compile. Nothing here runs.
import {
  type Client,
  type Deployment,
  type KubeObject,
  plan,
  reconcile,
  reconcileAll,
  scaleWorkload,
  unwrap,
} from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { createController, setStatus } from "deploywright/runtime";

declare const host: Client;
declare const web: Deployment;

export async function misuses(): Promise<unknown[]> {
  const { object } = await reconcile(host, web);
  const replicas: number | undefined = object.spec.replicas;
  const planned = unwrap(plan(web, undefined));
  return [
    replicas,
    // @ts-expect-error The result has the type of what was declared.
    object.spec.replica,
    // @ts-expect-error A misspelt option.
    reconcile(host, web, { fieldManger: "me" }),
    // @ts-expect-error There are two modes.
    plan(web, undefined, { mode: "mine" }),
    // @ts-expect-error Only some plans have a body.
    planned.body.spec,
    // @ts-expect-error An Either must be unwrapped.
    plan(web, undefined).action,
    // @ts-expect-error A set is a list.
    reconcileAll(createMemoryClient(), web),
    // @ts-expect-error A count is a number.
    scaleWorkload(host, web, "3"),
    // @ts-expect-error A controller needs a host that lists and watches.
    createController({ client: host, name: "web", for: { apiVersion: "v1", kind: "Pod" }, reconcile() {} }),
  ];
}

/** What 0.1.0 took must not be caught by the types of defined kinds. */
export async function stillCompiles<T extends KubeObject>(object: KubeObject, generic: T): Promise<unknown[]> {
  const client = createMemoryClient();
  const listed: KubeObject[] = (await client.list(object)).items;
  const read: KubeObject | undefined = await client.get({ ...object, name: "web" });
  const created: KubeObject = await client.create(generic);
  return [
    listed,
    read,
    created,
    client.list(generic),
    setStatus(client, object, { any: 1 }),
    setStatus(client, generic, { any: 1 }),
  ];
}
