import { readdirSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { type DeploywrightError, type KubeObject, refOf } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { corpusPath } from "../support/corpus.js";
import { faultsOf, type RecordedWrite } from "../support/custom-resource-cases.js";
import { readJsonLines } from "../support/vectors.js";

const projects = readdirSync(corpusPath("custom-resources")).flatMap(
  (file) => /^(.+)\.crds\.jsonl$/.exec(file)?.[1] ?? [],
);
const linesOf = (file: string) => readJsonLines(corpusPath("custom-resources", file));

function asRecorded({ metadata, ...body }: KubeObject) {
  const { uid, resourceVersion, creationTimestamp, generation, managedFields, ...stated } = metadata;
  return { ...body, metadata: stated };
}

test.each(projects)("with the CRDs of %s stored, the memory client answers as the server did", async (project) => {
  const client = createMemoryClient();
  for (const crd of linesOf(`${project}.crds.jsonl`)) await client.create(crd);
  const writes: (RecordedWrite & { ratchet?: true })[] = linesOf(`${project}.cases.jsonl`);
  // A ratcheting case starts from an object that its CRD would refuse.
  for (const { name, object, old, stored, invalid } of writes.filter(({ ratchet }) => !ratchet)) {
    const current = old && (await client.create(old));
    const metadata = { ...object.metadata, resourceVersion: current?.metadata.resourceVersion };
    const answer = await client[old ? "update" : "create"]({ ...object, metadata }).then(
      (written) => ({ written, stored: asRecorded(written) }),
      ({ reason, causes }: DeploywrightError) => ({ faults: faultsOf(causes ?? [{ field: "", reason }]) }),
    );
    const { written = current, ...outcome } = answer as { written?: KubeObject };
    expect({ name, ...outcome }).toEqual({ name, ...(stored ? { stored } : { faults: faultsOf(invalid!) }) });
    if (written) await client.delete(refOf(written));
  }
});
