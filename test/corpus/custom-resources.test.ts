import { readdirSync } from "node:fs";
import { createCatalog, unwrap } from "deploywright";
import { corpusPath } from "../support/corpus.js";
import { disagreements } from "../support/custom-resource-cases.js";
import { readJsonLines } from "../support/vectors.js";

const projects = readdirSync(corpusPath("custom-resources")).flatMap(
  (file) => /^(.+)\.crds\.jsonl$/.exec(file)?.[1] ?? [],
);

test.each(projects)("every write of %s gets the server's normal form, or its fields and reasons", (project) => {
  const [crds, writes] = ["crds", "cases"].map((part) =>
    readJsonLines(corpusPath("custom-resources", `${project}.${part}.jsonl`)),
  );

  expect(writes!.length).toBeGreaterThan(100);
  expect(disagreements(writes!, unwrap(createCatalog(crds!)))).toEqual([]);
});
