// `format.dns1123Label().validate(self)`. The verdicts are the server's; the sentences are ours.
import { labelKeyProblem, labelValueProblem } from "../../selector/label-syntax.js";
import { parseDate } from "../text/time.js";
import { parseRequestUri } from "../text/url.js";
import { NONE, optional, type Scalar } from "../value/value.js";
import type { Library } from "./library.js";

type Check = (text: string) => string | undefined;
type Format = Scalar<string> & { readonly check: Check };

const LABEL = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/;
const UUID = /^[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i;
const TIME = /^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)$/;

function must(be: string, test: (text: string) => boolean): Check {
  return (text) => (test(text) ? undefined : `must be ${be}`);
}

function isDateTime(text: string): boolean {
  const [date = "", time = ""] = text.toLowerCase().split("t");
  return parseDate(date) !== undefined && TIME.test(time);
}

/** A prefix may end in a dash. The server masks the character before it too. */
function prefixOf(check: Check): Check {
  return (text) => check(text.length > 1 && text.endsWith("-") ? `${text.slice(0, -2)}a` : text);
}

function checks(): Record<string, Check> {
  const label = "at most 63 lower-case letters, digits or '-', with no '-' at either end";
  const dns1123Label = must(label, (text) => text.length <= 63 && LABEL.test(text));
  const dns1035Label = must(`${label} and a letter first`, (text) => /^[a-z]/.test(text) && !dns1123Label(text));
  const dns1123Subdomain = must(
    "a lower-case DNS name of at most 253 characters",
    (text) => text.length <= 253 && text.split(".").every((part) => LABEL.test(part)),
  );
  return {
    dns1123Label,
    dns1035Label,
    dns1123Subdomain,
    dns1123LabelPrefix: prefixOf(dns1123Label),
    dns1035LabelPrefix: prefixOf(dns1035Label),
    dns1123SubdomainPrefix: prefixOf(dns1123Subdomain),
    qualifiedName: labelKeyProblem,
    labelValue: labelValueProblem,
    uri: must("a URI", (text) => typeof parseRequestUri(text) !== "string"),
    uuid: must("a UUID", (text) => UUID.test(text)),
    byte: must("base64", (text) => text.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(text)),
    date: must("a date", (text) => parseDate(text) !== undefined),
    datetime: must("a date and time", isDateTime),
  };
}

export function formats(): Library {
  const named = new Map<string, Format>();
  for (const [name, check] of Object.entries(checks())) named.set(name, { kind: "Format", value: name, check });
  return {
    ...Object.fromEntries([...named].map(([name, format]) => [`format.${name}(): Format`, () => format])),
    "format.named(string): optional<Format>": (name: string) => optional(named.get(name)),
    "Format.validate(string): optional<list<string>>": ({ check }: Format, text: string) => {
      const problem = check(text);
      return problem === undefined ? NONE : optional([problem]);
    },
  };
}
