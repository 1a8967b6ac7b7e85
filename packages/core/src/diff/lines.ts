// A value as lines that read like YAML. They are for people, and are never parsed.
import { hashText, isObject, printable } from "@deploywright/model";
import { compareText } from "../inspection/events.js";

/** A place in a value. Equal places in two values have the same `id`, even where list items have moved. */
export type Place = { readonly id: number; readonly parent?: Place; readonly step?: string | number };

/** One line, and the map, list or text that it is a line of. */
export type Line = { readonly indent: number; readonly text: string; readonly place: Place };

const LONGEST = 140;
const SHORTEST_PIECE = 70;
const PLAIN = /^[A-Za-z_/$(](?:[^\s:#]|:(?=\S)|(?<=\S)#| (?=\S))*$/;
const KEYWORD = /^(?:true|false|null|yes|no|on|off|y|n)$/i;

function scalar(value: unknown): string {
  const isPlain = typeof value === "string" && value.length <= LONGEST && PLAIN.test(value) && !KEYWORD.test(value);
  return printable(isPlain ? value : (JSON.stringify(value) ?? "null"));
}

/** `name` first, as it says what the rest is about. */
const byName = (a: string, b: string): number => Number(b === "name") - Number(a === "name") || compareText(a, b);

/** Makes a function that gives the lines of a value. Places are comparable between its calls. */
export function createRenderer(): (value: unknown) => Line[] {
  const ids = new Map<string, number>();
  function placeIn(parent: Place, step: string | number, identity: unknown = step): Place {
    const key = `${parent.id} ${String(identity)}`;
    if (!ids.has(key)) ids.set(key, ids.size + 1);
    return { id: ids.get(key)!, parent, step };
  }

  return (root) => {
    const lines: Line[] = [];
    /** The dashes of list items whose first line is yet to come. */
    let dashes = "";
    function add(indent: number, text: string, place: Place): void {
      lines.push({ indent: indent - dashes.length, text: dashes + text, place });
      dashes = "";
    }

    function addParts(value: object, indent: number, place: Place): void {
      if (!Array.isArray(value)) {
        for (const [key, part] of Object.entries(value).sort(([a], [b]) => byName(a, b))) {
          if (part !== undefined) addValue(`${scalar(key)}:`, part, indent, placeIn(place, key));
        }
        return;
      }
      for (const [index, item] of value.entries()) {
        dashes += "- ";
        addValue(
          "",
          item,
          indent + 2,
          placeIn(place, index, isObject(item) && typeof item.name === "string" ? item.name : ""),
        );
      }
    }

    function addValue(label: string, value: unknown, indent: number, place: Place): void {
      const labelled = (text: string): void => add(indent, label ? `${label} ${text}` : text, place.parent!);
      if (typeof value === "object" && value !== null && Object.keys(value).length > 0) {
        if (label) add(indent, label, place.parent!);
        addParts(value, label && !Array.isArray(value) ? indent + 2 : indent, place);
      } else if (typeof value === "string" && (value.includes("\n") || value.length > LONGEST)) {
        labelled(value.endsWith("\n") ? "|" : "|-");
        for (const line of value.replace(/\n$/, "").split("\n")) {
          const text = line.split("\t").map(printable).join("\t");
          for (const piece of wrap(text)) add(label ? indent + 2 : indent, piece, place);
        }
      } else labelled(scalar(value));
    }

    addParts(root as object, 0, { id: 0 });
    return lines;
  };
}

/**
 * A long line in pieces, each but the last ending in a backslash. The words decide where it breaks, and not their
 * position, so that an edit changes only the pieces around it.
 */
export function wrap(text: string): string[] {
  if (text.length <= LONGEST) return [text];
  const pieces = [""];
  for (const [word] of text.matchAll(/[^ ,.]{1,64}[ ,.]{0,4}|[ ,.]/gu)) {
    if (pieces.at(-1)!.length + word.length > LONGEST) pieces.push("");
    pieces[pieces.length - 1] += word;
    if (pieces.at(-1)!.length >= SHORTEST_PIECE && hashText(word) % 4 === 0) pieces.push("");
  }
  if (pieces.at(-1) === "") pieces.pop();
  return pieces.map((piece, at) => (at < pieces.length - 1 ? `${piece}\\` : piece));
}
