// kubectl's spellings that commander lacks: flags before the command, `-n=shop`, `--wait=true` and `--wait=false`.
import { Option } from "commander";
import { type Flag, FLAGS } from "./flags.js";

/** A command line's flags, by their long names and with their values, apart from its other words. */
export type Words = { readonly flags: readonly string[]; readonly operands: readonly string[] };

const PIPE_KUSTOMIZE = "Pipe kubectl kustomize into -f -.";
/** What to do in place of a flag of kubectl's. */
const INSTEAD = new Map([
  ["--dry-run", "Use deploywright diff. Before a delete, deploywright status --set NAME lists the set."],
  ["-k", PIPE_KUSTOMIZE],
  ["--kustomize", PIPE_KUSTOMIZE],
]);

function optionNamed(name: string): Option | undefined {
  const options = Object.values<Flag>(FLAGS).map(({ syntax }) => new Option(syntax));
  return options.find(({ short, long }) => name === short || name === long);
}

export const isKnownFlag = (name: string): boolean => optionNamed(name) !== undefined;

export function readWords(args: readonly string[]): Words {
  const rest = [...args];
  const operands: string[] = [];
  let flags: string[][] = [];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [, name = arg, attached] = /^(--[^=]+)=(.*)$/s.exec(arg) ?? /^(-[^-])=?(.+|(?<==))$/s.exec(arg) ?? [];
    const option = optionNamed(name);
    if (arg === "--") operands.push(...rest.splice(0));
    else if (!/^-./.test(arg)) operands.push(arg);
    else if (INSTEAD.has(name)) throw new Error(`there is no ${name}. ${INSTEAD.get(name)}`);
    else if (option === undefined) flags.push([arg]);
    else if (option.required) {
      const value = attached ?? rest.shift();
      if (value === undefined) throw new Error(`${option.long} needs a value`);
      flags.push([option.long!, value]);
    } else if (attached === undefined || attached === "true") flags.push([option.long!]);
    else if (attached === "false") flags = flags.filter(([earlier]) => earlier !== option.long);
    else if (name === option.short && !arg.includes("=")) rest.unshift(name, `-${attached}`);
    else throw new Error(`${option.long} takes no value but true or false`);
  }
  return { flags: flags.flat(), operands };
}
