// A kind's optional files are each listed apart from kind.ts, so that a bundle holds only those that it uses.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

export const KINDS = join(__dirname, "../../packages/model/src/kinds");

const OPTIONAL_FILES = ["columns", "pods", "readiness", "recreate", "server", "spelling"];

const camelCase = (name: string): string => name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

/** The text of each list, by its path. */
export function generateLists(): Map<string, string> {
  return new Map(OPTIONAL_FILES.map((file) => [join(KINDS, `${file}.generated.ts`), listOf(file)]));
}

function listOf(file: string): string {
  const folders = readdirSync(KINDS)
    .filter((folder) => existsSync(join(KINDS, folder, `${file}.ts`)))
    .sort();
  const name = file.toUpperCase();
  return `// Generated from the kinds' folders by \`pnpm generate\`. Do not edit.
${folders.map((folder) => `import { ${name} as ${camelCase(folder)} } from "./${folder}/${file}.js";`).join("\n")}

export const ${name}_TABLES = [
${folders.map((folder) => `  ${camelCase(folder)},`).join("\n")}
];
`;
}
