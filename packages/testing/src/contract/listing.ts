import type { KubeObject } from "@deploywright/model";
import { assertEqual, assertRefused, assertThat, type Clause, type Trial } from "./trial.js";

async function createAll(t: Trial, tiers: Record<string, string | undefined>): Promise<KubeObject[]> {
  const created: KubeObject[] = [];
  for (const [name, tier] of Object.entries(tiers))
    created.push(await t.create(t.configMap(name, { labels: tier ? { tier } : {} })));
  return created;
}

export const LIST_CLAUSES: readonly Clause[] = [
  {
    name: "list gives whole objects, with their kind, in name order",
    needs: ["list"],
    async check(t) {
      assertEqual((await t.list(t.query())).items, [], "an empty list");
      const [b, a] = await createAll(t, { b: "web", a: "web" });
      const page = await t.list(t.query());
      assertEqual(page.items, [a, b], "the items");
      assertThat(page.resourceVersion && !page.continue, "a whole list has a resourceVersion, and no continue token");
    },
  },
  {
    name: "list keeps to its namespace, and spans all without one",
    needs: ["list"],
    async check(t) {
      const created = await createAll(t, { a: "web" });
      assertEqual((await t.list({ ...t.query(), namespace: t.id })).items, [], "another namespace");
      assertEqual((await t.list({ ...t.query(), namespace: undefined })).items, created, "all namespaces");
    },
  },
  {
    name: "list applies label and field selectors",
    needs: ["list"],
    async check(t) {
      await createAll(t, { a: "web", b: "db", c: undefined });
      const answers = {
        "tier=web": "a",
        "tier!=web": "bc",
        "tier in (web,db)": "ab",
        "tier notin (db)": "ac",
        tier: "ab",
        "!tier": "c",
      };
      for (const [selector, names] of Object.entries(answers)) {
        assertEqual((await t.list(t.query(selector))).items.map(t.nameOf).join(""), names, selector);
      }
      for (const [operator, names] of Object.entries({ "=": "b", "!=": "ac" })) {
        const fieldSelector = `metadata.name${operator}${t.id}-b,metadata.namespace=${t.namespace}`;
        assertEqual((await t.list({ ...t.query(), fieldSelector })).items.map(t.nameOf).join(""), names, fieldSelector);
      }
    },
  },
  {
    name: "a bad selector or continue token is a BadRequest",
    needs: ["list"],
    async check(t) {
      await assertRefused(t.list(t.query("tier in")), "BadRequest", "a bad label selector");
      await assertRefused(
        t.list({ ...t.query(), fieldSelector: "metadata.name" }),
        "BadRequest",
        "a bad field selector",
      );
      await assertRefused(t.list({ ...t.query(), fieldSelector: "data.key=1" }), "BadRequest", "an unsupported field");
      await assertRefused(t.list(t.query(), { limit: 1, continue: "nonsense" }), "BadRequest", "a bad token");
    },
  },
  {
    name: "pages come from one snapshot",
    needs: ["list", "delete", "versions"],
    async check(t) {
      const created = await createAll(t, { a: "web", b: "web", c: "web", e: "web", f: "web" });
      let page = await t.list(t.query(), { limit: 2 });
      const { items, resourceVersion } = page;
      await t.update({ ...created[2]!, data: { key: "2" } });
      await t.create(t.configMap("d"));
      await t.delete(created[4]!);
      for (assertEqual(items.length, 2, "the size of a page"); page.continue; items.push(...page.items)) {
        page = await t.list(t.query(), { limit: 2, continue: page.continue });
        assertEqual(page.resourceVersion, resourceVersion, "a later page's resourceVersion");
      }
      assertEqual(items, created, "the items");
    },
  },
  {
    name: "list can show a past resourceVersion",
    needs: ["list", "versions", "history"],
    async check(t) {
      const [created] = await createAll(t, { a: "web" });
      const { resourceVersion } = created!.metadata;
      await t.update({ ...created!, data: { key: "2" } });
      assertEqual(await t.list(t.query(), { resourceVersion }), { items: [created], resourceVersion }, "the page");
    },
  },
];
