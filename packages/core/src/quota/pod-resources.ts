import { getIn, isObject, type JsonObject } from "@deploywright/model";
import { describeObject, readList } from "../rollout/workload-input.js";
import {
  type Amounts,
  below,
  firstOf,
  larger,
  NO_AMOUNTS,
  only,
  type Place,
  plus,
  readAmounts,
  refuseAt,
} from "./amounts.js";

export type Resources = { requests: Amounts; limits: Amounts };

export const NO_RESOURCES: Resources = { requests: NO_AMOUNTS, limits: NO_AMOUNTS };

type ContainerResources = Resources & { isSidecar: boolean };

/** What one pod is charged, and the parts that a quota looks at besides. */
export type PodResources = Resources & { containers: Resources[]; podLevel: Resources };

const isHugePages = (name: string): boolean => name.startsWith("hugepages-");
const isPodLevel = (name: string): boolean => name === "cpu" || name === "memory" || isHugePages(name);

/** What a namespace's LimitRanges give to containers that state nothing. */
export function containerDefaults(limitRanges: readonly object[] | undefined): Resources {
  let defaults = NO_RESOURCES;
  for (const range of readList(limitRanges, "limitRanges")) {
    const place = { subject: describeObject({ ...range, kind: "LimitRange" }), path: "spec.limits" };
    let ofRange = NO_RESOURCES;
    for (const [index, item] of readItems(getIn(range, ["spec", "limits"]), place).entries()) {
      if (item.type !== "Container") continue;
      const read = (key: string, value = item[key]): Amounts => readAmounts(value, below(place, `[${index}].${key}`));
      // client-node spells `default` as `_default`.
      const limits = firstOf(read("default", item.default ?? item._default), read("max"));
      ofRange = withDefaults({ limits, requests: firstOf(read("defaultRequest"), limits, read("min")) }, ofRange);
    }
    defaults = withDefaults(defaults, ofRange);
  }
  return defaults;
}

function withDefaults(stated: Resources, defaults: Resources): Resources {
  return { requests: firstOf(stated.requests, defaults.requests), limits: firstOf(stated.limits, defaults.limits) };
}

/** What Kubernetes charges for one pod of this spec, once it has filled in what it fills in on pods. */
export function podResources(spec: JsonObject, place: Place, defaults: Resources): PodResources {
  const regular = readContainers(spec.containers, below(place, ".containers"));
  const init = readContainers(spec.initContainers, below(place, ".initContainers"));
  // A pod's own defaults are filled in before admission applies a LimitRange's.
  const podLevel = podLevelResources(spec, place, aggregate(regular, init, "requests"));
  const admit = (container: ContainerResources) => ({ ...container, ...withDefaults(container, defaults) });
  const admitted = regular.map(admit);
  const admittedInit = init.map(admit);

  const overhead = readAmounts(spec.overhead, below(place, ".overhead"));
  const requests = firstOf(podLevel.requests, aggregate(admitted, admittedInit, "requests"));
  const limits = firstOf(podLevel.limits, aggregate(admitted, admittedInit, "limits"));
  const limitOverhead = only(overhead, (name) => Boolean(limits.get(name)?.nanos));
  return {
    requests: plus(requests, overhead),
    limits: plus(limits, limitOverhead),
    containers: [...admittedInit, ...admitted],
    podLevel,
  };
}

/** The most that runs at once: all containers and sidecars, or one init container and the sidecars before it. */
function aggregate(regular: ContainerResources[], init: ContainerResources[], side: keyof Resources): Amounts {
  let sidecars = NO_AMOUNTS;
  let duringInit = NO_AMOUNTS;
  for (const container of init) {
    const running = plus(sidecars, container[side]);
    if (container.isSidecar) sidecars = running;
    duringInit = larger(duringInit, running);
  }
  const containers = regular.reduce((sum, container) => plus(sum, container[side]), NO_AMOUNTS);
  return larger(plus(containers, sidecars), duringInit);
}

function podLevelResources(spec: JsonObject, place: Place, containerRequests: Amounts): Resources {
  const stated = readResources(spec.resources, below(place, ".resources"));
  const limits = only(stated.limits, isPodLevel);
  const requests = only(stated.requests, isPodLevel);
  if (limits.size === 0) return { requests, limits };
  // Huge pages cannot be overcommitted, so their request is always the limit.
  const ofContainers = only(containerRequests, (name) => isPodLevel(name) && !isHugePages(name));
  return { requests: firstOf(requests, ofContainers, limits), limits };
}

function readContainers(list: unknown, place: Place): ContainerResources[] {
  return readItems(list, place).map((container, index) => {
    const name = typeof container.name === "string" ? container.name : "";
    const at = below(place, `[${name ? `name=${name}` : index}].resources`);
    const { requests, limits } = readResources(container.resources, at);
    return { isSidecar: container.restartPolicy === "Always", requests: firstOf(requests, limits), limits };
  });
}

function readResources(value: unknown, place: Place): Resources {
  if (value == null) return NO_RESOURCES;
  if (!isObject(value)) return refuseAt(place, "must be an object");
  return {
    requests: readAmounts(value.requests, below(place, ".requests")),
    limits: readAmounts(value.limits, below(place, ".limits")),
  };
}

function readItems(list: unknown, place: Place): JsonObject[] {
  if (list == null) return [];
  return Array.isArray(list) && list.every(isObject) ? list : refuseAt(place, "must be a list of objects");
}
