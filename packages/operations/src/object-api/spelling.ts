import { clone, isObject, type JsonObject, type KubeObject, modelSpellingOf, type Spelling } from "@deploywright/model";

/** A copy of wire JSON with the field names that client-node's serializer looks for. */
export const toModelSpelling = (object: KubeObject): KubeObject => respelled(object, false);

/** A copy with the field names of the wire. */
export const toWireSpelling = (object: KubeObject): KubeObject => respelled(object, true);

function respelled(object: KubeObject, toWire: boolean): KubeObject {
  const copy = clone(object);
  respell(copy, modelSpellingOf(copy), toWire);
  return copy;
}

function respell(value: unknown, spelling: Spelling | undefined, toWire: boolean): void {
  if (spelling === undefined || typeof value !== "object" || value === null) return;
  for (const [key, inner] of Object.entries(spelling.children ?? {})) {
    const children = key === "*" ? Object.values(value) : [(value as JsonObject)[key]];
    for (const child of children) respell(child, inner, toWire);
  }
  if (!isObject(value)) return;
  for (const [wire, model] of Object.entries(spelling.renames ?? {})) {
    const [from, to] = toWire ? [model, wire] : [wire, model];
    if (!Object.hasOwn(value, from)) continue;
    value[to] = value[from];
    delete value[from];
  }
}
