/** What a scan found out about the JSON object at the start of some text. */
export type JsonSpan = { end: number; depth: number; values: number; longestDigits: number };

/** Whether a JSON object, rather than YAML in braces, opens at an offset. */
export function opensJson(text: string, offset: number): boolean {
  const opening = /\s*\{\s*["}]/y;
  opening.lastIndex = offset;
  return opening.test(text);
}

/** Finds the end of the object at `start` and measures it, building nothing. Undefined if it is plainly not JSON. */
export function scanJson(text: string, start: number): JsonSpan | undefined {
  if (!opensJson(text, start)) return undefined;
  const span = { end: start, depth: 0, values: 0, longestDigits: 0 };
  for (let i = start, depth = 0, digits = 0, inString = false; i < text.length; i++) {
    const character = text.charAt(i);
    if (character === '"') inString = !inString;
    if (inString) {
      if (character === "\\") i++;
      continue;
    }
    digits = character >= "0" && character <= "9" ? digits + 1 : 0;
    span.longestDigits = Math.max(span.longestDigits, digits);
    if (character === "'" || character === "#") return undefined;
    if ("{[,:".includes(character)) span.values++;
    if (character === "{" || character === "[") span.depth = Math.max(span.depth, ++depth);
    if ((character === "}" || character === "]") && --depth === 0) return { ...span, end: i + 1 };
  }
  return undefined;
}
