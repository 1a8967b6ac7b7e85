import {
  type Refusal,
  type RolloutAction,
  type RolloutEvent,
  rolloutEventFor,
  type RolloutPlan,
} from "@deploywright/deployment-config";
import {
  type DeploymentConfig,
  DeploywrightError,
  describeRef,
  hasReason,
  printable,
  refOf,
} from "@deploywright/model";
import {
  assertNoDryRun,
  callHost,
  type Client,
  type Deleter,
  type Logger,
  readObject,
  type StatusWriter,
  type WriteOptions,
} from "@deploywright/operations";
import { save } from "./reading.js";
import { tagImage } from "./tag-image.js";

/** Options of one pass of a DeploymentConfig controller. */
export type PassOptions = WriteOptions & {
  /** By default the present. */
  now?: Date | number;
  /** Told of each Event, and of one that could not be recorded. */
  logger?: Logger;
};

/** What one pass did. */
export type PassResult = {
  /** Whether it wrote anything. If it did, another pass may have more to do. */
  changed: boolean;
  /** Run another pass after this long, even if nothing changes. */
  requeueAfterMs?: number;
};

type Writer = Client & Deleter & StatusWriter;

/**
 * Decides, and sends what was decided. If a create is refused it decides again, so that the refusal shows in a status,
 * and then rejects with it.
 */
export async function carryOut(
  client: Writer,
  config: DeploymentConfig,
  decide: (refusal?: Refusal) => RolloutPlan,
  options: PassOptions,
): Promise<PassResult> {
  assertNoDryRun(options);
  const { actions, requeueAfterMs } = decide();
  const refused = await sendAll(client, config, actions, options);
  if (!refused) return { changed: actions.length > 0, ...(requeueAfterMs !== undefined && { requeueAfterMs }) };
  await sendAll(client, config, decide(refused).actions, options);
  throw refused;
}

/** Resolves to the refusal that stopped it, if one did. */
async function sendAll(
  client: Writer,
  config: DeploymentConfig,
  actions: readonly RolloutAction[],
  options: PassOptions,
): Promise<DeploywrightError | undefined> {
  if (actions.some(({ type }) => type === "adopt")) await assertCanAdopt(client, config, options.signal);
  for (const action of actions) {
    options.signal?.throwIfAborted();
    try {
      await send(client, config, action, options);
    } catch (error) {
      const canBeRefused = action.type === "create" || action.type === "tagImage";
      if (canBeRefused && isRefusal(error)) return error;
      throw error;
    }
  }
  return undefined;
}

/** A server's trouble, or a lost reply, says nothing about the object. */
function isRefusal(error: unknown): error is DeploywrightError {
  return error instanceof DeploywrightError && error.code < 500 && ![401, 408, 409, 421, 429].includes(error.code);
}

async function send(
  client: Writer,
  config: DeploymentConfig,
  action: RolloutAction,
  options: PassOptions,
): Promise<unknown> {
  switch (action.type) {
    case "event":
      return record(client, config, action.event, options);
    case "tagImage":
      return tagImage(client, action.to, action.image, options);
    case "delete": {
      const { uid, resourceVersion, ...ref } = action.target;
      const sent = { uid, resourceVersion, propagation: "Background", signal: options.signal } as const;
      return callHost("delete", ref, () => client.delete(ref, sent)).catch((error: unknown) => {
        if (!hasReason(error, "NotFound")) throw error;
      });
    }
    default:
      return save(client, action.type === "adopt" ? "update" : action.type, action.object, options);
  }
}

/** An Event that cannot be stored must not hold a rollout up. */
async function record(
  client: Writer,
  config: DeploymentConfig,
  event: RolloutEvent,
  options: PassOptions,
): Promise<void> {
  const { logger, now = Date.now() } = options;
  logger?.[event.type === "Warning" ? "warn" : "info"]({ reason: event.reason }, printable(event.message));
  try {
    await save(client, "create", rolloutEventFor(config, event, now), options);
  } catch (error) {
    options.signal?.throwIfAborted();
    if (!hasReason(error, "AlreadyExists")) logger?.warn({ err: error }, "Could not record an Event");
  }
}

/** Adopting for a config that is gone would have the garbage collector delete what its user chose to keep. */
async function assertCanAdopt(
  client: Writer,
  config: DeploymentConfig,
  signal: AbortSignal | undefined,
): Promise<void> {
  const live = await readObject(client, refOf(config), { fresh: true, signal });
  if (live?.metadata.uid === config.metadata.uid && !live?.metadata.deletionTimestamp) return;
  throw new DeploywrightError(
    "Conflict",
    `${describeRef(refOf(config))} was deleted or replaced, so it adopts nothing.`,
  );
}
