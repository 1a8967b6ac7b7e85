import { type Definition, once } from "../catalog/catalog.js";
import type { Kind } from "../catalog/kind.js";
import { readOrExplain } from "../catalog/read.js";
import { printable } from "../error/printable.js";
import type { KubeObject, ObjectInput } from "../object/object.js";
import { uniform, type StructSchema } from "../schema/schema.js";
import { compileRootSchema } from "./compile.js";
import type { Crd, CrdVersion } from "./definition.js";
import { Validator } from "./validator.js";

/** A checked CRD as a catalog holds it. Nothing is compiled until a version is used. */
export function toDefinition(crd: Crd, source: ObjectInput): Definition {
  const { name, group, kind, plural } = crd;
  const storage = crd.versions.find((version) => version.storage) as CrdVersion;
  const storageSchema = once(() => compileRootSchema(storage.schema, `${name}/${storage.name}`, false));
  const entries = crd.versions
    .filter(({ served }) => served)
    .map((version) => ({
      apiVersion: `${group}/${version.name}`,
      kind,
      plural,
      load: once(() => crdKind(crd, version, storage, storageSchema)),
    }));
  return { name, group, kind, source, entries };
}

function crdKind(crd: Crd, version: CrdVersion, storage: CrdVersion, storageSchema: () => StructSchema): Kind {
  const { name, group, kind, plural, shortNames, categories, namespaced, convertsByWebhook } = crd;
  const { hasStatus, scale, selectableFields, deprecation } = version;
  const schema = compileRootSchema(version.schema, `${name}/${version.name}`, hasStatus);
  const validator = once(() => new Validator(version));
  // What a webhook makes of an object is not known here, so it is taken to come back whole.
  const isConverted = version !== storage && !convertsByWebhook;
  const status = schema.fields.get("status");
  const withStatusDefault =
    status?.assigned && status.fill ? uniform({ ...schema, defaulted: [...schema.defaulted, status] }) : undefined;
  return {
    apiVersion: `${group}/${version.name}`,
    kind,
    origin: "crd",
    isCustom: true,
    hasSchema: true,
    // A read applies the storage version's defaults.
    defaultsUnknown: version !== storage,
    plural,
    shortNames,
    categories,
    namespaced,
    hasStatus,
    hasGeneration: true,
    scale,
    schema,
    crd: { name, storageApiVersion: `${group}/${storage.name}`, convertsByWebhook, selectableFields },

    // The planner's objects still hold the fields that the server will prune.
    validate: (object, check, previous) =>
      validator().validate(prune(object, schema), previous && prune(previous, schema), check),
    asStored(object) {
      if (isConverted) return prune(prune(object, storageSchema()), schema, { withoutDefaults: true });
      return withStatusDefault && object.status == null ? prune(object, withStatusDefault) : object;
    },
    warnings: (object) => [...(deprecation ? [printable(deprecation)] : []), ...validator().skippedRules(object)],
  };
}

function prune(object: KubeObject, schema: StructSchema, { withoutDefaults = false } = {}): KubeObject {
  return readOrExplain(
    object,
    schema,
    { keepAssigned: true, dropUnknown: true, withoutDefaults },
    "Invalid",
  ) as KubeObject;
}
