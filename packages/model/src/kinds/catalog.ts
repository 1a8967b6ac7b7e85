import { builtInKind } from "../catalog/built-in-kind.js";
import { assertCatalog, type Catalog, catalogOf, type KindEntry, once } from "../catalog/catalog.js";
import { RESOURCES } from "../schema/table.generated.js";
import * as kinds from "./index.js";

let builtIn: Catalog | undefined;

/** The catalog that a caller passed, or else the built-in kinds. Only entry points call it; all below them is passed the result. */
export function catalogOrBuiltIn(option: Catalog | undefined): Catalog {
  if (option === undefined) return (builtIn ??= catalogOf(builtInEntries()));
  assertCatalog(option);
  return option;
}

function builtInEntries(): KindEntry[] {
  const rulesByKey = new Map(Object.values(kinds).map((rules) => [`${rules.apiVersion} ${rules.kind}`, rules]));
  return [...new Set([...Object.keys(RESOURCES), ...rulesByKey.keys()])].map((key) => {
    const [apiVersion = "", kind = ""] = key.split(" ");
    const rules = rulesByKey.get(key);
    const resource = rules?.resource ?? RESOURCES[key];
    if (!resource && !rules?.servedAsCustom) throw new Error(`The field table has no resource ${key}`);
    const load = once(() => builtInKind({ apiVersion, kind }, resource, rules));
    return {
      apiVersion,
      kind,
      plural: (resource ?? load()).plural,
      legacyApiVersion: rules?.legacyApiVersion,
      servedAsCustom: rules?.servedAsCustom,
      resource: RESOURCES[key],
      load,
    };
  });
}
