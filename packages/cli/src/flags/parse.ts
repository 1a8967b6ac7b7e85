import { existsSync } from "node:fs";
import { Command, CommanderError, Option } from "commander";
import { packageVersion } from "../version.js";
import { type Flag, type FlagName, FLAGS, type Flags } from "./flags.js";
import { isKnownFlag, readWords, type Words } from "./words.js";

/** How a command is typed, and what its help says. */
export type Syntax = {
  readonly name: string;
  readonly summary: string;
  /** In commander's notation, such as `[PATH...]`. */
  readonly operands?: string;
  readonly flags: readonly FlagName[];
  /** Accepted and ignored, so that a script can pass every command the same flags. */
  readonly idleFlags?: readonly FlagName[];
};

export type Parsed<S> = { readonly help: string } | { command: S; flags: Flags; operands: string[] };

const DEFAULT_COMMAND = "diff";
const HELP_WIDTH = 110;
const EPILOGUE = `
Examples:
  deploywright validate -f k8s/
  deploywright diff -f k8s/ --set shop --prune
  helm template shop ./chart | deploywright apply -f - --set shop --prune --wait

Exit code: 0 if all is well, 1 if diff finds a difference or validate a violation, 2 on an error.`;

/** Reads a command line. Throws for one that is wrong. */
export function parseCommandLine<S extends Syntax>(args: readonly string[], commands: readonly S[]): Parsed<S> {
  let help = "";
  let parsed: Parsed<S> | undefined;
  const program = new Command("deploywright")
    .usage("COMMAND [flags]")
    .description("Validate, preview and apply sets of Kubernetes objects.")
    .version(packageVersion(), "--version")
    .addHelpText("after", EPILOGUE)
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp({ helpWidth: HELP_WIDTH, subcommandTerm: (command) => command.name() })
    .configureOutput({ writeOut: (text) => (help += text), writeErr: () => {} });
  for (const command of commands) {
    const parser = program.command(`${command.name} ${command.operands ?? ""}`.trim()).description(command.summary);
    for (const name of command.flags) parser.addOption(optionOf(FLAGS[name]));
    for (const name of command.idleFlags ?? []) parser.addOption(optionOf(FLAGS[name]).hideHelp());
    parser.action(() => {
      parsed = { command, flags: parser.opts<Flags>(), operands: parser.args };
    });
  }
  try {
    program.parse(args.length === 0 ? ["--help"] : inCommandersOrder(readWords(args), commands), { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.code === "commander.help" && error.exitCode !== 0) throw new Error("name a command. See --help.");
    if (error.exitCode !== 0) throw new Error(reworded(error.message));
  }
  return parsed ?? { help: help.trimEnd() };
}

function optionOf(flag: Flag): Option {
  const option = new Option(flag.syntax, flag.help);
  if (!flag.read) return option;
  return option.argParser((text, earlier) => {
    try {
      return flag.read!(text, earlier);
    } catch (error) {
      throw new Error(`${option.long} ${(error as Error).message}`);
    }
  });
}

function reworded(message: string): string {
  const [problem = "", suggestion = "See --help."] = message.replace(/^error: /, "").split("\n");
  return `${problem.charAt(0).toUpperCase()}${problem.slice(1).replace(/\.$/, "")}. ${suggestion.replace(/^\((.*)\)$/, "$1")}`;
}

/** A bare path is diffed. A word that is neither a command nor a path is left for commander to refuse. */
function inCommandersOrder({ flags, operands }: Words, commands: readonly Syntax[]): string[] {
  const [first, ...rest] = operands;
  if (first === "version") return ["--version"];
  if (first === "help") return [...rest.slice(0, 1), "--help"];
  if (first === "delete" && (rest.length > 0 || flags.includes("--filename")))
    throw new Error(
      "delete takes only --set NAME, and deletes that whole set. To delete part of one, apply the rest with --prune.",
    );
  if (commands.some(({ name }) => name === first)) return [first!, ...flags, "--", ...rest];
  const isPath = first === undefined ? flags.includes("--filename") : /^-$|[./\\]/.test(first) || existsSync(first);
  if (isPath) return [DEFAULT_COMMAND, ...flags, "--", ...operands];
  if (first === "rollout" || first === "rollback")
    throw new Error(`there is no ${first}. Use deploywright status, history or undo, with a workload's NAME.`);
  return first === undefined ? flags.filter((flag) => !isKnownFlag(flag) && flag.startsWith("-")) : [first];
}
