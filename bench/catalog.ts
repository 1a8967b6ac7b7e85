// `createCatalog` beside JSON.parse, and `validate` beside a server's dry run, on real projects' CRDs and examples.
import { readdirSync, readFileSync } from "node:fs";
import { createCatalog, type KubeObject, unwrap, validate } from "deploywright";
import { startControlPlane } from "deploywright/testing";
import { corpusPath } from "../test/support/corpus.js";
import { readJsonLines } from "../test/support/vectors.js";
import { median } from "./runtime/measure.js";

const ROUNDS = 9;
/** The two with the most CEL rules. */
const VALIDATED = ["gateway-api", "istio"];

const fileOf = (name: string): string => corpusPath("custom-resources", name);

async function milliseconds(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median times of two works. They take turns, so that both meet the same machine. */
async function compare(ours: () => unknown, peer: () => unknown): Promise<{ ours: number; peer: number }> {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push({ ours: await milliseconds(ours), peer: await milliseconds(peer) });
  return { ours: median(rounds.map((round) => round.ours)), peer: median(rounds.map((round) => round.peer)) };
}

async function creating(): Promise<void> {
  const files = readdirSync(fileOf(".")).filter((name) => name.endsWith(".crds.jsonl"));
  const texts = files.flatMap((name) => readFileSync(fileOf(name), "utf8").trim().split("\n")).slice(0, 100);
  const parse = (): KubeObject[] => texts.map((text) => JSON.parse(text) as KubeObject);
  const crds = parse();
  const first = await milliseconds(() => unwrap(createCatalog(crds)));
  const { ours, peer } = await compare(() => unwrap(createCatalog(crds)), parse);
  const figures = `${ours.toFixed(1)} ms beside ${peer.toFixed(1)} ms, ${first.toFixed(1)} ms the first time; target under 2x`;
  console.log(
    `a catalog of ${crds.length} CRDs without descriptions, beside parsing them: ${(ours / peer).toFixed(2)}x (${figures})`,
  );
}

async function validating(): Promise<void> {
  const crds = VALIDATED.flatMap((project) => readJsonLines(fileOf(`${project}.crds.jsonl`)));
  const writes = VALIDATED.flatMap((project) => readJsonLines(fileOf(`${project}.cases.jsonl`)));
  const objects: KubeObject[] = writes.filter(({ stored, old }) => stored && !old).map(({ object }) => object);
  const catalog = unwrap(createCatalog(crds));
  const validateAll = (): void => {
    for (const object of objects)
      if (validate(object, { catalog }).length > 0) throw new Error(`refused a valid ${object.kind}`);
  };
  for (let round = 0; round < 20; round++) validateAll();

  const plane = await startControlPlane({ crds });
  try {
    const { ours, peer } = await compare(validateAll, async () => {
      for (const object of objects) await plane.client.dryRun("create", object);
    });
    const each = (total: number): string => `${((total * 1000) / objects.length).toFixed(0)} µs`;
    const figures = `${each(ours)} beside ${each(peer)}; target at least 20x`;
    console.log(
      `rate of validate on ${objects.length} objects, beside a dry run on loopback: ${(peer / ours).toFixed(0)}x (${figures})`,
    );
  } finally {
    await plane.stop();
  }
}

void creating().then(validating);
