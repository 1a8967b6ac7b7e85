// Valid pod templates, and edits of them, made by walking the field table. Each choice is drawn from the seed and
// the path, so an edit redraws a few choices and leaves the rest of the template as it was.
import { podTemplateSchema } from "@deploywright/model";
import { hashText } from "../../../packages/model/src/object/hash.js";
import { BY_FIELD, BY_TYPE, CHOICES, GATED, LEFT_OUT, MAPS, NEEDED } from "./values.js";

const COMMON = [
  "env",
  "ports",
  "volumes",
  "volumeMounts",
  "resources",
  "limits",
  "requests",
  "readinessProbe",
  "initContainers",
];
const ZEROS = { string: "", boolean: false, int32: 0, int64: 0, list: [], map: {} };

/** Draws a number in [0, 1) for a named choice. */
export type Draw = (choice: string) => number;

const fraction = (text: string, seed: number) => (hashText(text, seed) >>> 0) / 2 ** 32;

/** The draws of a seed. With `edit`, a share of them differs. */
export function drawsOf(seed: number, edit = 0): Draw {
  const share = [0.005, 0.02, 0.1][seed % 3]!;
  return (choice) =>
    fraction(edit && fraction(`edit ${edit} ${choice}`, seed) < share ? `${edit} ${choice}` : choice, seed);
}

export const pick = <T>(draw: Draw, choice: string, values: readonly T[]): T =>
  values[Math.floor(draw(choice) * values.length)]!;

function generate(draw: Draw, schema: any, path: string, names: string[]): any {
  if (schema.type === "struct") return generateStruct(draw, schema, path);
  if (schema.type === "map") {
    const entries = Object.entries<unknown[]>(MAPS[names[1]!] ?? MAPS.default).filter(
      ([key]) => draw(`${path} has ${key}`) < 0.6,
    );
    return Object.fromEntries(entries.map(([key, values]) => [key, pick(draw, `${path}.${key}`, values)]));
  }
  if (schema.type !== "list")
    return pick(draw, path, BY_FIELD[names[0]!] ?? BY_FIELD[names[1]!] ?? BY_TYPE[schema.type]);
  // Most lists without keys must not repeat themselves in some way, so they get one item.
  const slots = schema.keys || names[1] === "args" || names[1] === "tolerations" ? [0, 1, 2] : [0];
  const items = slots
    .filter((slot) => slot === 0 || draw(`${path} has ${slot}`) < 0.4)
    .map((slot) => generate(draw, schema.item, `${path}[${slot}]`, names));
  if (draw(`${path} reversed`) < 0.3) items.reverse();
  const mayRepeat = !schema.keys || names[1] === "env" || names[1] === "ports";
  return mayRepeat ? items : [...new Map(items.map((item) => [item[schema.keys[0]], item])).values()];
}

function generateStruct(draw: Draw, schema: any, path: string): any {
  const isAllowed = (name: string) =>
    ![name, `${schema.name}.${name}`].some((key) => GATED.includes(key) || LEFT_OUT.includes(key));
  const choices: string[] = (CHOICES[schema.name] ?? schema.rules.oneOf ?? []).filter(isAllowed);
  const chosen = pick(draw, `${path} choice`, choices);
  const value = {};
  for (const field of schema.fields.values()) {
    const names = [`${schema.name}.${field.name}`, field.name];
    if (!isAllowed(field.name) || (schema.name === "meta.ObjectMeta" && field.schema.type !== "map")) continue;
    const roll = draw(`${path} has ${field.name}`);
    const isNeeded =
      field.required || NEEDED.includes(names[0]!) || field.name === chosen || names[0] === "PodTemplateSpec.spec";
    const chance = choices.includes(field.name)
      ? 0
      : COMMON.includes(field.name)
        ? 0.6
        : schema.fields.size > 12
          ? 0.12
          : 0.35;
    if (isNeeded || roll < chance) value[field.name] = generate(draw, field.schema, `${path}.${field.name}`, names);
    else if (roll > 0.97) value[field.name] = null;
    // The server judges whether the table is right that this zero means nothing.
    else if (roll > 0.92 && field.zeroIsAbsent) value[field.name] = structuredClone(ZEROS[field.schema.type]);
  }
  return value;
}

/** Mends what is valid only in combination. */
function mend(spec: any): void {
  const volumes = (spec.volumes ?? []).map((volume) => volume.name);
  for (const container of spec.initContainers ?? []) {
    container.name = `init-${container.name}`;
    if (container.readinessProbe || container.livenessProbe || container.startupProbe || container.lifecycle)
      container.restartPolicy = "Always";
    else delete container.resizePolicy;
  }
  for (const container of [...spec.containers, ...(spec.initContainers ?? [])]) {
    for (const hook of Object.values<any>(container.lifecycle ?? {}))
      if (hook?.sleep && spec.terminationGracePeriodSeconds === 0) hook.sleep.seconds = 0;
    container.volumeMounts &&= container.volumeMounts.filter((mount) => volumes.includes(mount.name));
  }
  for (const { ephemeral, projected, persistentVolumeClaim } of spec.volumes ?? []) {
    if (ephemeral) ephemeral.volumeClaimTemplate.spec.resources = { requests: { storage: "1024Mi" } };
    if (projected) projected.sources ??= [];
    if (persistentVolumeClaim) persistentVolumeClaim.claimName = "claim";
  }
}

export function generatePodTemplate(draw: Draw): any {
  const template = generate(draw, podTemplateSchema(), "template", []);
  mend(template.spec);
  template.metadata = { ...template.metadata, labels: { ...template.metadata?.labels, app: "web" } };
  return template;
}
