// Finds what an editor would show without a contract, by reading the built declarations.
import { createRequire } from "node:module";

// The workspace's compiler is a native program with no such API, so this is API Extractor's.
const require = createRequire(import.meta.url);
const ts = createRequire(require.resolve("@microsoft/api-extractor"))("typescript");

/** The types that hold options, by name. A field of a result or of a Kubernetes object may speak for itself. */
const OPTIONS = /(Options|Scenario|Definition|Host|Details|Version|Rule|Column|Query)$/;

const hasComment = (node) => ts.getJSDocCommentsAndTags(node).some((doc) => ts.isJSDoc(doc) && doc.comment);
const isCallable = (node) =>
  ts.isMethodSignature(node) || (node.type !== undefined && ts.isFunctionTypeNode(node.type));

// An overload that narrows an option to one value does not declare it.
const isNewOption = ({ type }) => !(type && ts.isLiteralTypeNode(type));

/** The members that a type spells out. The types of those members are left to their comments. */
function membersOf(node) {
  if (node === undefined) return [];
  if (node.members && !ts.isMappedTypeNode(node)) return [...node.members];
  if (ts.isUnionTypeNode(node) || ts.isIntersectionTypeNode(node)) return node.types.flatMap(membersOf);
  const wraps = ts.isTypeAliasDeclaration(node) || ts.isParenthesizedTypeNode(node) || ts.isVariableDeclaration(node);
  return wraps ? membersOf(node.type) : [];
}

/** What needs a comment in a declaration: itself, each member of an interface or class, each method and each option. */
function* partsOf(declaration) {
  yield declaration;
  const isData = !declaration.members && !OPTIONS.test(declaration.name.text);
  for (const member of membersOf(declaration)) {
    if (!isData || isCallable(member)) yield member;
  }
  for (const { name, type } of declaration.parameters ?? []) {
    if (name.text === "options" || ts.isObjectBindingPattern(name)) yield* membersOf(type).filter(isNewOption);
  }
}

/** A line for each part of these entry points' exports that has no doc comment. */
export function findUndocumented(entryFiles) {
  const program = ts.createProgram(entryFiles, { module: ts.ModuleKind.Node16, types: [], noLib: true });
  const checker = program.getTypeChecker();
  const declarations = entryFiles
    .flatMap((file) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))))
    .flatMap((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).declarations);
  return [...new Set(declarations)].flatMap((declaration) => {
    const source = declaration.getSourceFile().fileName.replace(/.*dist\/types\/(.*)\.d\.ts$/, "packages/$1.ts");
    const names = [...partsOf(declaration)]
      .filter((part) => !hasComment(part))
      .map((part) => (part === declaration ? "" : `.${part.name?.getText() ?? "constructor"}`));
    return names.map((member) => `${source}: ${declaration.name.text}${member} has no doc comment`);
  });
}
