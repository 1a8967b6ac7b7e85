import { type DaemonSet, equal, type ObjectMeta, type PodTemplate, type StatefulSet } from "@deploywright/model";
import { controlledBy, type Round } from "./round.js";
import { templateHash } from "./template-hash.js";

export const CONTROLLER_REVISION = { apiVersion: "apps/v1", kind: "ControllerRevision" };
export const REVISION_HASH = "controller-revision-hash";

export type ControllerRevision = typeof CONTROLLER_REVISION & {
  metadata: ObjectMeta;
  revision: number;
  data?: { spec?: { template?: PodTemplate & { $patch?: string } } };
};

/** A StatefulSet's or DaemonSet's templates, oldest first. The last is the present one. */
export async function recordHistory(
  round: Round,
  owner: StatefulSet | DaemonSet,
  hashLabel: string,
): Promise<ControllerRevision[]> {
  const { template } = owner.spec;
  const history = (await round.claim<ControllerRevision>(owner, CONTROLLER_REVISION)).sort(
    (a, b) => a.revision - b.revision,
  );
  const known = history.filter((entry) => equal(templateIn(entry), template)).at(-1);
  if (known && known === history.at(-1)) return history;

  const revision = (history.at(-1)?.revision ?? 0) + 1;
  if (known) return [...history.filter((entry) => entry !== known), await round.update({ ...known, revision })];
  const { name, namespace, annotations } = owner.metadata;
  const hash = templateHash(template);
  const labels = { ...template.metadata?.labels, [hashLabel]: hash };
  const created = await round.create<ControllerRevision>({
    ...CONTROLLER_REVISION,
    metadata: {
      name: `${name.slice(0, 223)}-${hash}`,
      namespace,
      labels,
      annotations,
      ownerReferences: [controlledBy(owner)],
    },
    data: { spec: { template: { $patch: "replace", ...template } } },
    revision,
  });
  return [...history, created];
}

export function templateIn({ data }: ControllerRevision): PodTemplate {
  const { $patch: _, ...template } = data?.spec?.template ?? {};
  return template as PodTemplate;
}

/** Deletes the oldest of the revisions that nothing uses, down to the owner's limit. */
export async function trimHistory(
  round: Round,
  { spec }: StatefulSet | DaemonSet,
  unused: readonly ControllerRevision[],
): Promise<void> {
  for (const entry of unused.slice(0, Math.max(0, unused.length - (spec.revisionHistoryLimit ?? 10))))
    await round.delete(entry);
}
