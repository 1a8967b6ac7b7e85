/** The syntax tree of a document, with every scalar still text. */
export type Node = Scalar | List | Mapping | Alias;

/** An anchor, and a tag in full: `!!int` is `tag:yaml.org,2002:int`. */
export type Properties = { readonly anchor?: string; readonly tag?: string };

type Placed = { readonly offset: number; properties: Properties | undefined };

export type Scalar = Placed & { readonly type: "scalar"; readonly text: string; readonly isPlain: boolean };
export type List = Placed & { readonly type: "list"; readonly items: Node[] };
/** Its items are keys and values by turns. */
export type Mapping = Placed & { readonly type: "map"; readonly items: Node[]; readonly isBlock: boolean };
export type Alias = Placed & { readonly type: "alias"; readonly name: string };

export const STANDARD_TAG = "tag:yaml.org,2002:";
