import type { ByKind } from "../../catalog/by-kind.js";
import { at, type Column, labels, listAt, NAME, NONE, text, wide } from "../../catalog/columns.js";
import { type LabelSelector, spellLabelSelector } from "../../selector/label-selector.js";

const containers = (name: string, key: string, template: string): Column =>
  text(name, (object) =>
    listAt<Record<string, string>>(object, `${template}.spec.containers`)
      .map((container) => container[key])
      .join(","),
  );

/** What `-o wide` shows of a pod template. */
export const containerColumns = (template = "spec.template"): Column[] =>
  wide(containers("Containers", "name", template), containers("Images", "image", template));

export const selectorColumn = (name: string, path: string): Column =>
  text(
    name,
    (object) =>
      spellLabelSelector({ matchLabels: {}, matchExpressions: [], ...at<LabelSelector>(object, path) }) || NONE,
  );

export const workloadColumns = (spec = "spec"): Column[] => [
  ...containerColumns(`${spec}.template`),
  ...wide(selectorColumn("Selector", `${spec}.selector`)),
];

export const COLUMNS: ByKind<readonly Column[]> = {
  "/PodTemplate": [
    NAME,
    containers("Containers", "name", "template"),
    containers("Images", "image", "template"),
    labels("Pod Labels", "template.metadata.labels"),
  ],
};
