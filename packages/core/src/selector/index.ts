export * from "./compatibility.js";
export * from "./field-selector.js";
export { formatLabelSelector, labelMatcher, type LabelSelectorInput, matchesLabels } from "./label-selector.js";
export { labelKeyProblem, labelValueProblem } from "./label-syntax.js";
export * from "./parse-label-selector.js";
export { badSelector } from "./selector-text.js";
