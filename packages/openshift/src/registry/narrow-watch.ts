import { clone, type KubeObject, type Query } from "@deploywright/model";
import { listAll, type Lister, type Watcher, type WatchEvent, type WatchOptions } from "@deploywright/operations";

type Test = (object: KubeObject) => boolean;

/** The last state of each selected object; null for one that is known not to be selected. */
type Members = Map<string, KubeObject | null>;

const keyOf = ({ metadata }: KubeObject): string => `${metadata.namespace}/${metadata.name}`;

/**
 * A watch narrowed by a test of our own, with the events that a server's selector would give: entering is ADDED,
 * and leaving is DELETED, with the old state at the new resourceVersion.
 */
export async function* narrowWatch(
  client: Lister & Watcher,
  query: Query,
  matches: Test,
  options: WatchOptions,
): AsyncGenerator<WatchEvent> {
  const known = await membersAtStart(client, query, matches, options);
  const members: Members = known ?? new Map();
  for await (const { type, object } of client.watch(query, options)) {
    if (type === "BOOKMARK") {
      yield { type, object };
      continue;
    }
    const key = keyOf(object);
    // Where the host cannot show the past, assume that an object was selected: a cache then ends up right.
    const isUnknown = !known && type !== "ADDED" && !members.has(key);
    const before = isUnknown ? object : members.get(key);
    const isSelected = type !== "DELETED" && matches(object);
    if (isSelected) members.set(key, clone(object));
    else if (known || type === "DELETED") members.delete(key);
    else members.set(key, null);

    if (isSelected) yield { type: before ? "MODIFIED" : "ADDED", object };
    else if (before) {
      const { resourceVersion } = object.metadata;
      const last = type === "DELETED" && matches(object) ? object : before;
      yield { type: "DELETED", object: { ...last, metadata: { ...last.metadata, resourceVersion } } };
    }
  }
}

/** What was selected where the watch starts. Undefined if the host cannot list at a resourceVersion. */
async function membersAtStart(
  client: Lister,
  query: Query,
  matches: Test,
  { resourceVersion, signal }: WatchOptions,
): Promise<Members | undefined> {
  const members: Members = new Map();
  if (!resourceVersion || resourceVersion === "0") return members;
  const transform = (object: KubeObject) => (matches(object) ? object : undefined);
  const page = await listAll(client, query, { resourceVersion, transform, signal });
  if (page.resourceVersion !== resourceVersion) return undefined;
  for (const object of page.items) if (object) members.set(keyOf(object), object);
  return members;
}
