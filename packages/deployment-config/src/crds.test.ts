import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { deploymentConfigCrds } from "deploywright";
import { load } from "js-yaml";

test("the files in crds/ hold the exported definitions", () => {
  const folder = join(__dirname, "../../../crds");
  expect(readdirSync(folder).map((name) => load(readFileSync(join(folder, name), "utf8")))).toEqual(
    deploymentConfigCrds,
  );
});
