import { type Catalog, describeInput, extendCatalog, isLeft, NO_FIELD, refOf } from "@deploywright/model";
import type { Flags } from "../flags/flags.js";
import { type Finding, findingsOf, isCrd } from "../input/findings.js";
import { placeOf, readManifests } from "../input/manifests.js";
import { counted, withoutSubject } from "../output/wording.js";
import { namedManifests } from "./paths.js";
import { EXIT, type Host } from "./session.js";

export async function validate(host: Host, flags: Flags, operands: readonly string[]): Promise<number> {
  const { terminal } = host;
  const manifests = await namedManifests(host, flags, operands);
  const found = findingsOf(manifests, await catalogAt(host, flags), flags.namespace ?? "default");
  const violations = inFileOrder(found.violations);
  const warnings = inFileOrder(found.warnings);
  const ok = violations.length === 0;
  if (flags.output === "json") {
    terminal.json({
      ok,
      objects: manifests.length,
      violations: violations.map(asJson),
      warnings: warnings.map(asJson),
    });
  } else {
    for (const warning of warnings) terminal.warning(asLine(warning));
    for (const violation of violations) terminal.line(asLine(violation), "red");
    const verdict = ok ? "no violations" : counted(violations.length, "violation");
    terminal.line(`${verdict} in ${counted(manifests.length, "object")}`, "bold");
  }
  return ok ? EXIT.ok : EXIT.found;
}

/** Other objects at these paths are passed over, so that a whole bundle will do. */
async function catalogAt({ stdin, signal }: Host, { crds, recursive }: Flags): Promise<Catalog | undefined> {
  if (crds === undefined) return undefined;
  const definitions = (await readManifests(crds, { stdin, signal, recursive })).manifests.filter(isCrd);
  if (definitions.length === 0) throw new Error(`no CustomResourceDefinitions in ${crds.join(", ")}`);
  let catalog: Catalog | undefined;
  for (const definition of definitions) {
    const extended = extendCatalog(catalog, [definition.object]);
    if (isLeft(extended)) throw new Error(`${placeOf(definition, extended.left.field)}: ${extended.left.message}`);
    catalog = extended.right;
  }
  return catalog;
}

const lineOf = ({ manifest, field }: Finding): number => manifest.lineOf(field);

/** The findings of a file are already together. */
const inFileOrder = (findings: readonly Finding[]): Finding[] =>
  [...new Set(findings.map(({ manifest }) => manifest.file))].flatMap((file) =>
    findings.filter(({ manifest }) => manifest.file === file).sort((a, b) => lineOf(a) - lineOf(b)),
  );

const fieldOf = ({ field }: Finding): string => (field === NO_FIELD ? "" : field);

function asLine(finding: Finding): string {
  const { manifest, field, message } = finding;
  const { object } = manifest;
  return [placeOf(manifest, field), describeInput(object), fieldOf(finding), withoutSubject(message, object)]
    .filter(Boolean)
    .join(": ");
}

function asJson(finding: Finding): object {
  const { manifest, reason, message } = finding;
  const { file, object } = manifest;
  return { file, line: lineOf(finding), ref: refOf(object), field: fieldOf(finding), reason, message };
}
