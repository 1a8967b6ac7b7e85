const WARNING = /\d{3} \S+ "((?:[^"\\]|\\.)*)"/g;

/** The texts of a Warning header. Node joins repeated headers with commas, and reads their UTF-8 as Latin-1. */
export function parseWarnings(header: string | undefined): string[] {
  if (header === undefined) return [];
  const text = Buffer.from(header, "latin1").toString();
  const warnings = Array.from(text.matchAll(WARNING), ([, quoted = ""]) => quoted.replace(/\\(.)/g, "$1"));
  return warnings.length > 0 ? warnings : [text];
}

/** The wait that a Retry-After header asks for, in seconds or as a date. */
export function retryAfterMs(header: string | undefined, now: number): number | undefined {
  if (header === undefined) return undefined;
  const delayMs = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(delayMs) ? undefined : Math.max(0, delayMs);
}
