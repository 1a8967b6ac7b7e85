import { unwrap } from "@deploywright/model";
import fc from "fast-check";
import { deploymentOf } from "../../../../test/support/objects.js";
import { isPlannerKey } from "../record/record.js";
import { mergeAnnotations, mergeReplicas } from "./carry-over.js";
import { plan } from "./plan.js";

const mode = fc.constantFrom("shared", "exclusive");

/** The object after a create of `first`, a hand edit, and a reconcile of `second`. */
function after(first, edit: (live: any) => void, second, options): any {
  const live = (unwrap(plan(deploymentOf("web", first), undefined, options)) as any).body;
  edit(live);
  return (unwrap(plan(deploymentOf("web", second), live, options)) as any).body ?? live;
}

test("mergeReplicas gives the count that plan does", () => {
  const count = fc.nat(2);
  const stated = fc.option(count, { nil: undefined, freq: 3 });
  fc.assert(
    fc.property(stated, count, stated, fc.boolean(), mode, (earlier, live, desired, enforce, given) => {
      const scale = ({ spec }) => (spec.replicas = live);
      const { spec } = after(
        { spec: { replicas: earlier } },
        scale,
        { spec: { replicas: desired } },
        { mode: given, enforceReplicas: enforce },
      );
      expect(spec.replicas).toBe(mergeReplicas(desired, live, { enforce }));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("mergeAnnotations gives the annotations that plan does", () => {
  const keys = fc.constantFrom("a", "b", "c", "deployment.kubernetes.io/revision", "kubectl.kubernetes.io/restartedAt");
  const annotations = fc.dictionary(keys, fc.constantFrom("1", "2"), { noNullPrototype: true });
  fc.assert(
    fc.property(annotations, annotations, annotations, mode, (earlier, edited, desired, given) => {
      const annotate = ({ metadata }) => (metadata.annotations = { ...metadata.annotations, ...edited });
      const live = { ...mergeAnnotations(earlier, {}), ...edited };
      const { metadata } = after(
        { metadata: { annotations: earlier } },
        annotate,
        { metadata: { annotations: desired } },
        { mode: given },
      );
      const planned = Object.entries(metadata.annotations ?? {}).filter(([key]) => !isPlannerKey(key));
      expect(Object.fromEntries(planned)).toEqual(
        mergeAnnotations(desired, live, { previouslyDeclared: earlier, mode: given }),
      );
    }),
    { seed: 2, numRuns: 150 },
  );
});
