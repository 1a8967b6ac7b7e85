import { type KubeObject, refOf } from "@deploywright/model";
import { remove, RESTART, setSpec, unseen } from "./moves.js";
import { doesLess, type Verdict, verdictOn } from "./rejection.js";
import { isGivenAs, ownersIn, sample, type Setting, storyOf } from "./setting.js";
import { type SpecChange, specChangesOf, withValue } from "./spec-changes.js";
import type { Move, Story } from "./story.js";

const MOST_CHANGES = 100;
const MOST_PAIRS = 42;
/** How many invented values of one spec are put to the operator, each in a run of its own. */
const MOST_GUESSES = 200;

const applied = (owner: KubeObject, changes: readonly SpecChange[]): KubeObject =>
  changes.reduce((object, { position, value }) => withValue(object, position, value), owner);

/** The setting's objects, with this in the place of an owner. */
const startingWith = ({ objects }: Setting, owner: KubeObject): KubeObject[] =>
  objects.map((given) =>
    isGivenAs(given, owner) ? { ...given, apiVersion: owner.apiVersion, spec: owner.spec } : given,
  );

/** Asks the operator what it makes of a change. One that pauses it is left out too: its purpose is that the past stays. */
function examiner(setting: Setting, owner: KubeObject): (change: SpecChange) => Promise<Verdict> {
  let guessed = 0;
  const startWith = (changes: readonly SpecChange[]) =>
    setting.startWith(startingWith(setting, applied(owner, changes)));
  return async (change) => {
    const { position, value, after, guesses } = change;
    const mayPause = value === true && /pause|suspend/i.test(String(position.at(-1)));
    if (!mayPause && (guesses.length === 0 || ++guessed > MOST_GUESSES)) return "taken";
    const without = await startWith(after);
    const run = await startWith([...after, change]);
    if (mayPause) return doesLess(run, without) ? "rejected" : "taken";
    return verdictOn(guesses, without, run);
  };
}

/** Changes of the spec of one owner of each kind: each there and back, and pairs in both orders. */
export async function specStories(setting: Setting): Promise<Story[]> {
  const stories: Story[] = [];
  const owners = ownersIn(setting);
  for (const stored of owners.filter((owner) => owner === owners.find(({ kind }) => kind === owner.kind))) {
    const owner = await setting.client.get(refOf(stored));
    if (!owner || !setting.objects.some((given) => isGivenAs(given, owner))) continue;
    const changes = await specChangesOf(setting.client, owner, setting.catalog, examiner(setting, owner));
    stories.push(...storiesOfChanges(setting, owner, sample(changes, MOST_CHANGES, setting.seed)));
  }
  return stories;
}

function storiesOfChanges(setting: Setting, owner: KubeObject, changes: readonly SpecChange[]): Story[] {
  /** The move that leaves exactly these changes in force, by making or undoing `change`. */
  const moveTo = (change: SpecChange, ...inForce: SpecChange[]): Move => {
    const next = applied(owner, [...change.after, ...inForce]);
    return { ...setSpec(next, change.position), expects: { type: "start", objects: startingWith(setting, next) } };
  };
  const tell = (faults: Story["faults"], about: SpecChange[], ...moves: Move[]): Story => ({
    ...storyOf({ ...setting, objects: startingWith(setting, applied(owner, about[0]!.after)) }, faults, ...moves),
    guesses: about.flatMap((change) => [...change.after, change]).flatMap(({ guesses }) => guesses),
  });

  const deletion: Move = { ...remove(ownersIn(setting)), expects: { type: "gone" } };
  const firsts = changes.filter(
    (change) => change === changes.find(({ position }) => String(position) === String(change.position)),
  );
  const singles = changes.flatMap((change) => {
    const there = moveTo(change, change);
    const back = moveTo(change);
    if (!firsts.includes(change)) return tell("new", [change], there, back);
    return [
      tell("new", [change], there, back),
      tell("hurried", [change], there, back),
      tell("new", [change], there, RESTART, deletion),
      tell("none", [change], { ...unseen(there, back), expects: back.expects, keepsSecrets: true }),
      tell("none", [change], { ...unseen(there, deletion), expects: deletion.expects }),
      tell("none", [change], there, { ...unseen(back, deletion), expects: deletion.expects }),
    ];
  });
  const independent = firsts.filter(({ after }) => after.length === 0);
  const overlap = (a: SpecChange, b: SpecChange): boolean =>
    a.position.every((step, i) => i >= b.position.length || step === b.position[i]);
  const pairs = independent.flatMap((a) => independent.flatMap((b) => (overlap(a, b) ? [] : [[a, b] as const])));
  return [
    ...singles,
    ...sample(pairs, MOST_PAIRS, setting.seed).map(([a, b]) =>
      tell("none", [a, b], moveTo(a, a), moveTo(b, a, b), moveTo(a, b), moveTo(b)),
    ),
  ];
}
