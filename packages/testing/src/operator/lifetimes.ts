// Which objects should have gone, and which should have stayed. Comparing states cannot tell: it sets uids aside.
import { KEEP_MARKERS, optsOutOfPruning } from "@deploywright/core";
import { describeInput, equal, getOwn, isSecret, type KubeObject, placeInSet, rulesOfKind } from "@deploywright/model";
import type { Call } from "../calls/call.js";
import { describeError } from "../cluster/engine.js";
import { describeMismatches, type Ignored, isHistory, isIgnored, rulesFor } from "../convergence/end-state.js";
import type { Problem } from "../convergence/run.js";
import { recordOn } from "./declared.js";
import type { OperatorRun } from "./operator-run.js";
import { madeByOperator, madeBySimulation, madeByUser } from "./snapshot.js";

const isMarkedToStay = (object: KubeObject): boolean =>
  optsOutOfPruning(object) ||
  KEEP_MARKERS.some((marker) => marker.keeps(getOwn(object.metadata[marker.in] ?? undefined, marker.key) ?? ""));

/** Whether a child outlives its declaration by design. */
export const isNeverPruned = (child: KubeObject): boolean =>
  isMarkedToStay(child) || (placeInSet(child).holdsObjects && recordOn(child) !== undefined);

const holdsData = (object: KubeObject): boolean => rulesOfKind(object)?.neverRecreate ?? false;

const isDeleteOf = ({ verb, changed, kind, namespace, name }: Call, { metadata, ...object }: KubeObject): boolean =>
  verb === "delete" && changed && kind === object.kind && name === metadata.name && namespace === metadata.namespace;

/** Whether the operator itself has deleted an object of this name, in one stage of a run or in any. */
const hasDeleted = ({ calls, stages }: OperatorRun, object: KubeObject, stage?: number): boolean =>
  calls.some((call, index) => isDeleteOf(call, object) && (stage ?? stages[index]) === stages[index]);

/** Judges the objects that one move of a run has seen off, or left. */
export class Lifetimes {
  private readonly before: readonly KubeObject[];
  private readonly after: readonly KubeObject[];

  constructor(
    private readonly run: OperatorRun,
    private readonly stage: number,
    private readonly ignored: readonly Ignored[],
  ) {
    const objectsAt = (index: number): KubeObject[] =>
      (run.snapshots[index]?.objects ?? []).filter(
        (object) => !isIgnored(object, ignored) && !isHistory(object, { locks: true }),
      );
    this.before = objectsAt(stage - 1);
    this.after = objectsAt(stage);
  }

  /** After the owners' deletion. */
  leftBehind(): Problem | undefined {
    const snapshot = this.run.snapshots[this.stage]!;
    const given = this.run.story.objects.flatMap(({ metadata }) => metadata.finalizers ?? []);
    for (const object of this.after.filter(({ metadata }) => metadata.deletionTimestamp)) {
      const finalizer = object.metadata.finalizers?.find((name) => !given.includes(name) && !isOfCluster(name));
      if (!finalizer) continue;
      const message = `${describeInput(object)} never goes: it keeps the finalizer ${describeError(finalizer)}.`;
      return { kind: "diverged", message };
    }
    // A finalizer that came with the object may be someone else's.
    if (madeByUser(snapshot).some(({ metadata }) => metadata.deletionTimestamp)) return undefined;
    const earlier = new Set(this.before.map(({ metadata }) => metadata.uid));
    const isLeft = (object: KubeObject): boolean => earlier.has(object.metadata.uid) && !isMarkedToStay(object);
    const series = new Set(this.deleted().filter(holdsData).map(seriesOf));
    return (
      problemOf(
        "Give each child an owner, or list its kind in ignore if it should stay",
        madeByOperator(snapshot).filter(isLeft),
        "is left behind",
      ) ??
      problemOf(
        "The cleanup has missed some of what it deletes",
        madeBySimulation(snapshot).filter((object) => isLeft(object) && series.has(seriesOf(object))),
        "is left behind",
      )
    );
  }

  /** After a move that gives no cause to delete anything, or with `onlyData` anything that cannot be made again. */
  destroyed({ onlyData }: { onlyData: boolean }): Problem | undefined {
    const lost = this.deleted().filter((object) => !onlyData || holdsData(object));
    return problemOf("The operator has deleted what is still wanted", lost, "was deleted");
  }

  /** After a move that gives no cause to change a Secret. */
  rotated(): Problem | undefined {
    const headline = "That is no cause for a new secret. Keep the stored one, or list its data in ignore";
    return problemOf(headline, this.rewritten(), "has other data than before");
  }

  /** Beside the same move without faults. A StatefulSet's claims and a random password show in no other way. */
  besides(reference: OperatorRun): Problem | undefined {
    const usual = new Lifetimes(reference, this.stage, this.ignored);
    const exists = (object: KubeObject): boolean => usual.after.some((each) => isNamesake(each, object));
    const wasRewritten = (secret: KubeObject): boolean => usual.rewritten().some((each) => isNamesake(each, secret));
    return (
      problemOf(
        "A run without faults cleans up more",
        this.after.filter((object) => !exists(object) && hasDeleted(reference, object) && holdsData(object)),
        "is left behind",
      ) ??
      problemOf(
        "A run without faults loses no data",
        this.deleted().filter((object) => holdsData(object) && exists(object) && !hasDeleted(reference, object)),
        "was deleted",
      ) ??
      problemOf(
        "A run without faults keeps its secrets",
        usual.before.length > 0 ? this.rewritten().filter((secret) => !wasRewritten(secret)) : [],
        "has other data than before",
      )
    );
  }

  private deleted(): KubeObject[] {
    const staying = new Set(this.after.map(({ metadata }) => metadata.uid));
    return this.before.filter((each) => !staying.has(each.metadata.uid) && hasDeleted(this.run, each, this.stage));
  }

  private rewritten(): KubeObject[] {
    return this.after.filter(
      (object) =>
        isSecret(object) &&
        !rulesFor(object, this.ignored).some(({ pattern }) => pattern?.[0] === "data") &&
        this.before.some((each) => isNamesake(each, object) && !equal(each.data, object.data)),
    );
  }
}

/** The finalizers that Kubernetes' own controllers remove. */
const isOfCluster = (finalizer: string): boolean =>
  finalizer.startsWith("kubernetes.io/") || ["kubernetes", "orphan", "foregroundDeletion"].includes(finalizer);

const isNamesake = (a: KubeObject, b: KubeObject): boolean => describeInput(a) === describeInput(b);

/** The same for `data-db-0` and `data-db-1`. */
export const seriesOf = (object: KubeObject): string => describeInput(object).replace(/-\d+$/, "");

function problemOf(headline: string, objects: readonly KubeObject[], fate: string): Problem | undefined {
  const lines = objects.map((object) => ({ line: `${describeInput(object)} ${fate}` }));
  return lines.length > 0 ? { kind: "diverged", message: describeMismatches(headline, lines) } : undefined;
}
