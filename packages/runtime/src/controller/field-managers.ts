import { isAnnotationName, RECORD_PREFIX } from "@deploywright/core";
import { getOwn, hashText, type KubeObject, type Query } from "@deploywright/model";

/** The names under which one controller writes. They are stored in managedFields, so their forms never change. */
export class FieldManagers {
  /** For `reconcile`, whose record is an annotation of this name. */
  readonly declaring: string;
  /** For a direct edit of an object that `reconcile` looks after. Under one name, it would pass for a webhook's. */
  readonly editing: string;
  /** For a finalizer under a selector. It tells our objects from those of a namesake with another selector. */
  readonly selecting: string;

  constructor(
    readonly name: string,
    { labelSelector = "", fieldSelector = "" }: Query,
  ) {
    const words = name.match(/[a-z0-9]+/gi) ?? ["controller"];
    this.declaring = isAnnotationName(name) ? name : `${words.join("-").slice(0, 54)}-${digest(name)}`;
    this.editing = `${this.declaring}-edit`;
    this.selecting = `${this.declaring}-${digest(`${labelSelector} ${fieldSelector}`)}`;
  }

  /** The manager of an update that names none. */
  ofUpdate(body: KubeObject, cached: KubeObject | undefined): string {
    const record = this.recordOf(body);
    if (record === undefined) return this.name;
    // A new record comes from `plan`, whose caller is carrying it out.
    return cached !== undefined && this.recordOf(cached) !== record ? this.name : this.editing;
  }

  /** The manager of a patch that names none. */
  ofPatch(live: KubeObject | undefined): string {
    return live !== undefined && this.recordOf(live) !== undefined ? this.editing : this.name;
  }

  private recordOf(object: KubeObject): string | undefined {
    return getOwn(object.metadata?.annotations, RECORD_PREFIX + this.declaring);
  }
}

const digest = (text: string): string => (hashText(text) >>> 0).toString(16).padStart(8, "0");
