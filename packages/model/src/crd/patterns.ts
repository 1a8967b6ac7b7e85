import { compilePattern } from "../cel/pattern/pattern.js";

/** What JavaScript has and RE2 lacks: looking around, back references, some escapes, and over 1000 repeats. */
const MAY_NOT_BE_RE2 = /\(\?<?[=!]|\\[1-9ceghiklmoquyCF-ORT-VX-Z]|\{(?:\d+,)?(?!1000\b)\d{4}/;
const FLAGS = /\(\?[imsU]+(?:\)|(:))/g;

/** Says why a pattern is not RE2. RE2 is slow to load and to compile, so it sees only a pattern that looks wrong. */
export function patternProblem(source: string): string | undefined {
  if (!MAY_NOT_BE_RE2.test(source) && isJavaScript(source.replace(FLAGS, (_, colon) => (colon ? "(" : ""))))
    return undefined;
  const pattern = compilePattern(source);
  return "error" in pattern && !pattern.tooLarge ? pattern.error : undefined;
}

function isJavaScript(source: string): boolean {
  try {
    return new RegExp(source) instanceof RegExp;
  } catch {
    return false;
  }
}
