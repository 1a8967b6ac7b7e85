import { formatPath, type JsonObject, type Path, type Schema } from "@deploywright/model";
import { hidesParts, lookUp } from "./look-up.js";
import { describes, type Side } from "./match.js";
import { partAt } from "./part.js";
import { readHeader, readRecord } from "./record.js";
import { type Branch, isCollapsed, shapeOf, type Tree } from "./tree.js";

/** What a record says of a path that is no longer declared. */
export type Entry =
  | { readonly is: "listed"; readonly node: Tree }
  /** Beneath a digest of a whole value, which is still exactly as it was declared. */
  | { readonly is: "untouched" }
  /** Beneath a digest of a whole value that someone has changed, so the record cannot tell. */
  | { readonly is: "hidden" };

/** The two objects that a record is held against. */
export type Sides = Readonly<Record<Side, JsonObject>> & {
  readonly schema: Schema;
  /** The tree of a record written now. */
  readonly tree: Branch;
  /** The record has no digests. */
  readonly confidential: boolean;
};

/** Our own record on a live object. It is parsed only when a question needs that. */
export class OurRecord {
  /** It is there, and intact. */
  readonly exists: boolean;
  /** It lists exactly the paths that are declared now. */
  readonly hasSamePaths: boolean;
  private parsed: { readonly tree: Branch | undefined } | undefined;
  private readonly wholeMatches = new Map<string, boolean>();

  constructor(
    readonly text: string | undefined,
    private readonly sides: Sides,
  ) {
    const header = readHeader(text);
    this.exists = header !== undefined;
    this.hasSamePaths = header?.shape === shapeOf(sides.tree);
  }

  get tree(): Branch | undefined {
    return (this.parsed ??= { tree: readRecord(this.text) }).tree;
  }

  /** The node at a path in our record, or in another's. */
  find(path: Path, tree = this.tree): ReturnType<typeof lookUp> {
    return lookUp(tree, path, { value: this.sides.live, schema: this.sides.schema });
  }

  /** Whether this very value was declared at the path when the record was written. */
  lists(path: Path, declared: unknown, schema: Schema): boolean {
    const found = this.sides.confidential ? undefined : this.find(path);
    if (!found) return false;
    return found.depth < path.length || isCollapsed(found.node)
      ? this.matchesWhole("declared", found.node, path.slice(0, found.depth))
      : describes(found.node, declared, schema, "declared");
  }

  entryAt(path: Path): Entry | undefined {
    if (this.hasSamePaths && !hidesParts(this.sides.tree, path)) return undefined;
    const found = this.find(path);
    if (!found) return undefined;
    const { node, depth } = found;
    if (depth === path.length && !isCollapsed(node)) return { is: "listed", node };
    const above = path.slice(0, depth);
    if (this.matchesWhole("declared", node, above)) return undefined;
    if (this.matchesWhole("live", node, above)) return { is: "untouched" };
    return { is: "hidden" };
  }

  private matchesWhole(side: Side, node: Tree, path: Path): boolean {
    const key = side + formatPath(path);
    let matches = this.wholeMatches.get(key);
    if (matches === undefined) {
      const { value, schema } = partAt(this.sides[side], this.sides.schema, path);
      matches = !this.sides.confidential && describes(node, value, schema, side);
      this.wholeMatches.set(key, matches);
    }
    return matches;
  }
}
