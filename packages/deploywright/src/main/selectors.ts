export {
  checkSelectorCompatibility,
  type FieldRequirement,
  type FieldSelector,
  formatFieldSelector,
  formatLabelSelector,
  isSelectorCompatible,
  type LabelSelectorInput,
  matchesFields,
  matchesLabels,
  parseFieldSelector,
  parseLabelSelector,
  type SelectorRule,
} from "@deploywright/model";
