import { getIn, type LabelSelector, matchesLabels, type ObjectMeta, type PodSpec } from "@deploywright/model";
import { NODE, type Round } from "./round.js";

type Taint = { key?: string; value?: string; effect?: string };
type Toleration = Taint & { operator?: string };
type Node = typeof NODE & { metadata: ObjectMeta; spec?: { taints?: Taint[] } };
type Term = Record<"matchExpressions" | "matchFields", LabelSelector["matchExpressions"]>;

const IMAGINARY_NODES = ["node-1", "node-2", "node-3"];
const REQUIRED_TERMS = [
  "affinity",
  "nodeAffinity",
  "requiredDuringSchedulingIgnoredDuringExecution",
  "nodeSelectorTerms",
];

/** The nodes that a DaemonSet's pod may run on. A cluster without Node objects has three that take anything. */
export async function nodesFor(round: Round, spec: PodSpec): Promise<string[]> {
  const nodes = await round.all<Node>(NODE);
  if (nodes.length === 0) return IMAGINARY_NODES;
  return nodes.filter((node) => isSelected(node, spec) && isTolerated(node, spec)).map(({ metadata }) => metadata.name);
}

function isSelected({ metadata: { name, labels } }: Node, spec: PodSpec): boolean {
  const terms = getIn(spec, REQUIRED_TERMS) as Term[] | undefined;
  const isMet = ({ matchExpressions, matchFields }: Term): boolean =>
    matchesLabels({ matchExpressions }, labels) &&
    matchesLabels({ matchExpressions: matchFields }, { "metadata.name": name });
  return (
    (spec.nodeName ?? name) === name && matchesLabels(spec.nodeSelector ?? {}, labels) && (terms?.some(isMet) ?? true)
  );
}

function isTolerated(node: Node, spec: PodSpec): boolean {
  const tolerations = (spec.tolerations ?? []) as Toleration[];
  const covers = (taint: Taint, { key, value, effect, operator }: Toleration): boolean =>
    (!key || key === taint.key) &&
    (!effect || effect === taint.effect) &&
    (operator === "Exists" || value === taint.value);
  // A daemon is given tolerations for the taints that report a node's health.
  const isHarmless = ({ key, effect }: Taint): boolean =>
    effect === "PreferNoSchedule" || key?.startsWith("node.kubernetes.io/") === true;
  return (node.spec?.taints ?? []).every(
    (taint) => isHarmless(taint) || tolerations.some((toleration) => covers(taint, toleration)),
  );
}
