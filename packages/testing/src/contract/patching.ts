import { getIn, type KubeObject } from "@deploywright/model";
import { assertEqual, assertRefused, assertThat, type Clause } from "./trial.js";

const managersOf = ({ metadata }: KubeObject, operation: string): string[] =>
  (metadata.managedFields ?? []).filter((entry) => entry.operation === operation).map(({ manager = "" }) => manager);

export const PATCH_CLAUSES: readonly Clause[] = [
  {
    name: "a merge patch sets and removes the fields that it names, and keeps the rest",
    needs: ["patch"],
    async check(trial) {
      const created = await trial.create({ ...trial.configMap("a"), data: { kept: "1", changed: "1", dropped: "1" } });
      const patched = await trial.patch(created, { data: { changed: "2", dropped: null } }, { type: "merge" });
      assertEqual(patched.data, { kept: "1", changed: "2" }, "the patch's answer");
      assertEqual((await trial.get(created))?.data, patched.data, "the stored data");
    },
  },
  {
    name: "a patch of a missing object is NotFound",
    needs: ["patch"],
    async check(trial) {
      const missing = trial.configMap("a");
      await assertRefused(trial.patch(missing, { data: { key: "2" } }, { type: "merge" }), "NotFound", "the patch");
      assertEqual(await trial.get(missing), undefined, "the object");
    },
  },
  {
    name: "a JSON patch is done whole, or not at all",
    needs: ["patch"],
    async check(trial) {
      const created = await trial.create(trial.configMap("a"));
      const adding = (tested: string): object[] => [
        { op: "add", path: "/data/other", value: "2" },
        { op: "test", path: "/data/key", value: tested },
      ];
      await assertRefused(trial.patch(created, adding("0"), { type: "json" }), "Invalid", "a patch whose test fails");
      assertEqual((await trial.get(created))?.data, { key: "1" }, "the data after it");
      const patched = await trial.patch(created, adding("1"), { type: "json" });
      assertEqual(patched.data, { key: "1", other: "2" }, "the data after a patch whose test holds");
    },
  },
  {
    name: "a resourceVersion in a patch is a precondition, and a patch that changes nothing keeps it",
    needs: ["patch", "versions"],
    async check(trial) {
      const created = await trial.create(trial.configMap("a"));
      const { resourceVersion } = created.metadata;
      const patch = (key: string): Promise<KubeObject> =>
        trial.patch(created, { metadata: { resourceVersion }, data: { key } }, { type: "merge" });
      assertEqual((await patch("1")).metadata.resourceVersion, resourceVersion, "the version after no change");
      await patch("2");
      await assertRefused(patch("3"), "Conflict", "a patch from a stale version");
    },
  },
  {
    name: "a strategic patch merges lists by key, and follows its directives",
    needs: ["patch", "serverRules"],
    async check(trial) {
      const created = await trial.create(trial.deployment("a"));
      const patch = async (...containers: object[]): Promise<unknown> => {
        const body = { spec: { template: { spec: { containers } } } };
        const patched = await trial.patch(created, body, { type: "strategic" });
        return (getIn(patched, ["spec", "template", "spec", "containers"]) as KubeObject[]).map(({ image }) => image);
      };
      assertEqual(await patch({ name: "proxy", image: "proxy:1" }), ["proxy:1", "web:1"], "the images after an add");
      assertEqual(await patch({ name: "app", $patch: "delete" }), ["proxy:1"], "the images after a delete");
    },
  },
  {
    name: "an apply creates, removes what it no longer states, and takes another's field only by force",
    needs: ["patch", "managedFields"],
    async check(trial) {
      const object = trial.configMap("a");
      const apply = (fieldManager: string, data: object, force?: boolean): Promise<KubeObject> =>
        trial.patch(object, { ...object, data }, { type: "apply", fieldManager, force });
      await apply("first", { contested: "1", dropped: "1" });
      assertEqual((await apply("first", { contested: "1" })).data, { contested: "1" }, "the data after a field left");

      const { causes } = await assertRefused(apply("second", { contested: "2" }), "Conflict", "a rival's apply");
      const found = causes?.map(({ reason, field }) => `${reason} ${field}`);
      assertEqual(found, ["FieldManagerConflict .data.contested"], "its causes");
      const forced = await apply("second", { contested: "2" }, true);
      assertEqual(forced.data, { contested: "2" }, "the data after a forced apply");
      assertEqual(managersOf(forced, "Apply").sort(), ["first", "second"], "the appliers");
      assertEqual((await apply("first", {})).data, { contested: "2" }, "the data after its old owner dropped it");
    },
  },
  {
    name: "a patch of the status or the scale changes only that",
    needs: ["patch", "serverRules"],
    async check(trial) {
      const created = await trial.create(trial.deployment("a", { paused: true }));
      const body = { spec: { replicas: 1 }, status: { collisionCount: 7 } };
      const values = (object: KubeObject | undefined): unknown[] => [
        getIn(object, ["spec", "replicas"]),
        getIn(object, ["status", "collisionCount"]),
      ];
      const patched = await trial.patch(created, body, { type: "merge", subresource: "status" });
      assertEqual(values(patched), [0, 7], "the replicas and the status after a status patch");
      // A paused Deployment that has never run makes no pods.
      const scale = await trial.patch(created, { spec: body.spec }, { type: "merge", subresource: "scale" });
      assertEqual([scale.kind, scale.spec], ["Scale", { replicas: 1 }], "the answer to a scale patch");
      assertEqual(values(await trial.get(created)), [1, 7], "the replicas and the status after it");
    },
  },
];

export const DRY_RUN_CLAUSES: readonly Clause[] = [
  {
    name: "a dry run gives what the write would, and stores nothing",
    needs: ["dryRun"],
    async check(trial) {
      const object = trial.configMap("a");
      const { object: made, warnings } = await trial.dryRun("create", object);
      assertEqual([made.data, warnings], [object.data, []], "the data and warnings of a dry create");
      assertEqual(await trial.get(object), undefined, "the object after it");

      const created = await trial.create(object);
      const { object: edited } = await trial.dryRun("update", { ...created, data: { key: "2" } });
      assertEqual(edited.data, { key: "2" }, "the data of a dry update");
      assertEqual(await trial.get(object), created, "the object after it");
    },
  },
  {
    name: "a dry run is refused as the write would be",
    needs: ["dryRun", "versions"],
    async check(trial) {
      const object = trial.configMap("a");
      await assertRefused(trial.dryRun("update", object), "NotFound", "a dry update of a missing object");
      const created = await trial.create(object);
      await assertRefused(trial.dryRun("create", object), "AlreadyExists", "a dry create of an existing one");
      await trial.update({ ...created, data: { key: "2" } });
      await assertRefused(trial.dryRun("update", created), "Conflict", "a dry update from a stale version");
    },
  },
  {
    name: "a dry run fills in defaults, warns of unknown fields, and lists every violation before a taken name",
    needs: ["dryRun", "serverRules"],
    async check(trial) {
      const { object, warnings } = await trial.dryRun("create", trial.deployment("a", { replica: 1 }));
      assertEqual(getIn(object, ["spec", "revisionHistoryLimit"]), 10, "a default");
      assertEqual(warnings, ['unknown field "spec.replica"'], "the warnings");

      await trial.create(trial.deployment("a"));
      const invalid = trial.deployment("a", { replicas: -1, minReadySeconds: -1 });
      const { causes } = await assertRefused(trial.dryRun("create", invalid), "Invalid", "an invalid dry create");
      assertThat(causes, "the error has no causes");
      assertEqual(causes.map(({ field }) => field).sort(), ["spec.minReadySeconds", "spec.replicas"], "its causes");
    },
  },
];
