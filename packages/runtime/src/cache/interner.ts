import { hashText, isObject, type JsonObject, type KubeObject, LIMITS, setOwn } from "@deploywright/model";

/** A branch that is kept once. Its children are interned too, so two are equal when their children are identical. */
type Node = {
  readonly branch: JsonObject;
  readonly keys: readonly string[];
  readonly children: readonly Node[];
  readonly hash: number;
};

const LEAF: Node = { branch: Object.freeze({}), keys: [], children: [], hash: 0 };

/** When the table fills it starts again, which only loses some sharing. */
export const TABLE_LIMIT = 16_384;

/**
 * managedFields is most of an object's weight, and nearly the same in all objects that one manager wrote.
 * So a cache keeps equal branches of its trees once, frozen, and shares them between its objects and their copies.
 */
export class FieldsInterner {
  private readonly table = new Map<number, Node>();
  /** The trees of the last object, by position. The next one's are usually the same, and then need no hashing. */
  private readonly recent: Node[] = [];

  /** The trees that {@link treeLike} has given out. */
  private readonly given = new WeakSet<object>();

  /** How many branches it remembers. */
  get size(): number {
    return this.table.size;
  }

  /** An object as a cache holds it. Its argument is not changed, and must not be changed afterwards. */
  compact(object: KubeObject): KubeObject {
    const entries = object.metadata.managedFields;
    if (!Array.isArray(entries)) return object;
    if (entries.every((entry) => this.given.has(entry?.fieldsV1 as object))) return object;
    const managedFields = entries.map((entry, position) => {
      const node = this.share(entry?.fieldsV1, this.recent[position] ?? LEAF, 0);
      this.recent[position] = node ?? LEAF;
      return node === undefined ? entry : { ...entry, fieldsV1: node.branch };
    });
    return { ...object, metadata: { ...object.metadata, managedFields } };
  }

  /** The shared tree that equals a value. Undefined if that is no tree of fields. */
  treeLike(value: unknown): JsonObject | undefined {
    const tree = this.share(value, LEAF, 0)?.branch;
    if (tree) this.given.add(tree);
    return tree;
  }

  /** The node that equals a branch. Undefined if it is no tree of fields, or too deep to walk. */
  private share(branch: unknown, guess: Node, depth: number): Node | undefined {
    if (!isObject(branch) || depth > LIMITS.depth) return undefined;
    let children: Node[] | undefined;
    let count = 0;
    for (const key in branch) {
      const expected = guess.keys[count] === key ? guess.children[count] : undefined;
      const child = this.share(branch[key], expected ?? LEAF, depth + 1);
      if (child === undefined) return undefined;
      if (child !== expected) children ??= guess.children.slice(0, count);
      children?.push(child);
      count++;
    }
    if (count === 0) return LEAF;
    if (children === undefined && count === guess.keys.length) return guess;
    return this.intern(Object.keys(branch), children ?? guess.children.slice(0, count));
  }

  private intern(keys: string[], children: Node[]): Node {
    // Thirty bits, which V8 stores without a box.
    const hash = keys.reduce((bits, key, i) => hashText(key, Math.imul(bits, 31) + (children[i] as Node).hash), 0) >> 2;
    const known = this.table.get(hash);
    const isSame = (key: string, i: number): boolean => known?.keys[i] === key && known.children[i] === children[i];
    if (known?.keys.length === keys.length && keys.every(isSame)) return known;
    const branch: JsonObject = {};
    keys.forEach((key, i) => setOwn<unknown>(branch, key, children[i]?.branch));
    const node = { branch: Object.freeze(branch), keys, children: children.slice(), hash };
    if (this.table.size >= TABLE_LIMIT) this.table.clear();
    this.table.set(hash, node);
    return node;
  }
}
