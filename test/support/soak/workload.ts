import type { KubeObject, Ports } from "deploywright";
import { CONFIG_MAPS, NAMESPACE, POISON, SECRETS, SITES } from "./setting.js";

const SITE_COUNT = 10;
const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };

export const SITE_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "sites.soak.example.com" },
  spec: {
    group: "soak.example.com",
    scope: "Namespaced",
    names: { kind: "Site", plural: "sites" },
    versions: [{ name: "v1", served: true, storage: true, schema, subresources: { status: {} } }],
  },
};

type Site = KubeObject & { spec: { revision: number }; status?: { revision?: number } };
type Secret = KubeObject & { data?: { revision?: string } };

const named = ({ apiVersion, kind }: typeof SITES, name: string): KubeObject => ({
  apiVersion,
  kind,
  metadata: { namespace: NAMESPACE, name },
});
const revisionIn = (secret: KubeObject): string => atob((secret as Secret).data?.revision ?? "");

/** The users of the soak's operator, and what the server has really held. It talks past the gateway. */
export class Workload {
  /** When each heartbeat had been stored. */
  readonly beats: number[] = [];
  /** Every name and revision that a Secret has had. */
  readonly everStored = new Set<string>();
  edits = 0;
  private readonly sites: string[] = [];
  private made = 0;

  constructor(
    private readonly admin: Ports,
    private readonly random: () => number,
  ) {}

  async setUp(): Promise<void> {
    await this.admin.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE } });
    await this.admin.create({ ...named(CONFIG_MAPS, "heartbeat"), data: { beat: "0" } });
    this.beats.push(Date.now());
    await this.admin.create({ ...named(SITES, POISON), spec: { revision: 0 } });
    while (this.sites.length < SITE_COUNT) await this.addSite();
  }

  async recordSecrets(signal: AbortSignal): Promise<void> {
    for await (const { type, object } of this.admin.watch(SECRETS, { signal }))
      if (type !== "BOOKMARK") this.everStored.add(`${object.metadata.name}@${revisionIn(object)}`);
  }

  async beat(): Promise<void> {
    await this.admin.update({ ...named(CONFIG_MAPS, "heartbeat"), data: { beat: String(this.beats.length) } });
    this.beats.push(Date.now());
  }

  /** Mostly changes a Site. Now and then it replaces one, or deletes a Secret. */
  async edit(): Promise<void> {
    const draw = this.random();
    const name = this.sites[Math.floor(this.random() * this.sites.length)] as string;
    if (draw < 0.1) return this.replaceSite(name);
    this.edits++;
    if (draw < 0.2) return this.admin.delete({ ...SECRETS, name }).catch(() => {});
    const site = await this.admin.get({ ...SITES, name });
    // It may lose a race with the controller's write of the status.
    await this.admin.update({ ...(site as Site), spec: { revision: this.edits } }).catch(() => {});
  }

  async replaceSite(name = this.sites[0] as string): Promise<void> {
    this.edits++;
    this.sites.splice(this.sites.indexOf(name), 1);
    await this.admin.delete({ ...SITES, name });
    await this.addSite();
  }

  /** What is not yet as the Sites say. */
  async outstanding(): Promise<string[]> {
    const sites = (await this.admin.list(SITES)).items.filter(({ metadata }) => metadata.name !== POISON) as Site[];
    const secrets = new Map(
      (await this.admin.list(SECRETS)).items.map((item) => [item.metadata.name, revisionIn(item)]),
    );
    const problems = sites.flatMap(({ metadata: { name, deletionTimestamp }, spec, status }) => {
      if (deletionTimestamp) return `${name} is still Terminating`;
      const isDone = secrets.get(name) === String(spec.revision) && status?.revision === spec.revision;
      return isDone ? [] : `${name} is not at revision ${spec.revision}`;
    });
    const leaked = [...secrets.keys()].filter((name) => !sites.some(({ metadata }) => metadata.name === name));
    return [...problems, ...leaked.map((name) => `${name} was released, and its Secret is left`)];
  }

  private async addSite(): Promise<void> {
    const name = `site-${this.made++}`;
    await this.admin.create({ ...named(SITES, name), spec: { revision: 0 } });
    this.sites.push(name);
  }
}
