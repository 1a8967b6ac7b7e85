export { checkSelectorCompatibility, formatFieldSelector, formatLabelSelector, isSelectorCompatible, matchesFields, matchesLabels, parseFieldSelector, parseLabelSelector } from "@deploywright/core";
export type { FieldRequirement, FieldSelector, LabelSelectorInput, SelectorRule } from "@deploywright/core";
