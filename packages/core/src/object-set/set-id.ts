import {
  describeInput,
  dnsLabelProblem,
  getOwn,
  type KubeObject,
  type ObjectInput,
  type OwnerReference,
  type Ref,
  refOf,
} from "@deploywright/model";
import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils";
import { controllerReference } from "../plan/identity.js";
import { badOption, DEFAULT_FIELD_MANAGER, type PlanOptions } from "../plan/options.js";
import { isRecordKey, RECORD_PREFIX } from "../record/record.js";
import { kindKey } from "./stages.js";

// Ids and labels are a stored format: a change here would make every set forget its objects.

export const SET_LABEL_PREFIX = "set.deploywright/";
const LONGEST_NAME = 40;

/** Whose objects these are: a named set's, an owner's, or those of one named set of an owner. */
export type SetIdentity = {
  readonly id: string;
  /** The key of the label on a named set's objects. */
  readonly label: string | undefined;
  readonly owner: OwnerReference | undefined;
  readonly fieldManager: string;
  /** Whichever manager applied the set counts as ours: the caller named none. */
  readonly anyManager?: boolean;
  /** Its objects carry no record. */
  readonly exclusive: boolean;
  /** Where the inventory is. */
  readonly namespace: string | undefined;
};

const digest = (...parts: unknown[]): string => bytesToHex(sha256(utf8ToBytes(JSON.stringify(parts)))).slice(0, 16);

export const setId = (name: string, namespace: string | undefined, ownerUid: string | undefined): string =>
  `${name}-${digest(namespace, name, ownerUid)}`;

export function identifySet(name: string | undefined, options: PlanOptions): SetIdentity {
  if (name === undefined && options.owner === undefined) {
    badOption("prune", "needs to know whose objects to remove. Pass set, owner, or both");
  }
  if (name !== undefined && (typeof name !== "string" || name.length > LONGEST_NAME || dnsLabelProblem(name))) {
    badOption("set", `must be at most ${LONGEST_NAME} lower-case letters, digits or '-', with no '-' at either end`);
  }
  const { fieldManager = DEFAULT_FIELD_MANAGER } = options;
  const owner = options.owner === undefined ? undefined : plainReference(options.owner);
  const namespace = namespaceOfSet(options);
  const common = { owner, fieldManager, namespace, exclusive: options.mode === "exclusive" };
  // Two controllers may each keep objects for one owner.
  if (name === undefined) return { ...common, id: digest(owner?.uid, fieldManager), label: undefined };
  const id = setId(name, namespace, owner?.uid);
  return { ...common, id, label: SET_LABEL_PREFIX + id };
}

function plainReference(owner: ObjectInput): OwnerReference {
  const { apiVersion, kind, name, uid } = controllerReference(owner);
  return { apiVersion, kind, name, uid };
}

function namespaceOfSet({ namespace, owner }: PlanOptions): string | undefined {
  const ofOwner = (owner === undefined ? undefined : refOf(owner).namespace) || undefined;
  if (!namespace) return ofOwner;
  if (ofOwner !== undefined && ofOwner !== namespace)
    badOption("namespace", `must be that of the owner, ${describeInput(owner)}`);
  const problem = dnsLabelProblem(namespace);
  return problem === undefined ? namespace : badOption("namespace", problem);
}

/** An object, whatever its version. */
export const objectKey = (ref: Ref): string => `${kindKey(ref)}/${ref.namespace ?? ""}/${ref.name}`;

/** The value of a member's label. It names the object, so a copy that inherits the label is no member. */
export const memberMark = (ref: Ref): string => digest(objectKey(ref));

/** Whether an object is in the set of this label. */
export const hasMark = (live: KubeObject, label: string, ref: Ref): boolean =>
  getOwn(live.metadata.labels ?? undefined, label) === memberMark(ref);

/** The keys of the labels by which sets know an object. */
export const setLabelsOf = ({ metadata }: KubeObject): string[] =>
  Object.keys(metadata.labels ?? {}).filter((key) => key.startsWith(SET_LABEL_PREFIX));

/** The field managers that keep a record on an object. */
export const managersOf = ({ metadata }: KubeObject): string[] =>
  Object.keys(metadata.annotations ?? {}).flatMap((key) => (isRecordKey(key) ? key.slice(RECORD_PREFIX.length) : []));

/** The field managers whose record holds a set's label. */
export const managersDeclaring = (live: KubeObject, label: string): string[] =>
  managersOf(live).filter((manager) => live.metadata.annotations![RECORD_PREFIX + manager]!.includes(label));
