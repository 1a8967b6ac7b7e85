const QUOTE_IT = "If this is text, put it in quotes.";
const CHECK_INDENTATION = "Check the indentation";

/** What can be wrong with the syntax. */
export const PROBLEMS = {
  aliasWithProperties: "an alias cannot have an anchor or a tag.",
  blockInFlow: "a comma or closing bracket is missing, or a block entry stands inside [ ] or { }.",
  blockOnKeyLine: `a map or list cannot start here. ${CHECK_INDENTATION} of the next line, and quote a value that holds ": ".`,
  controlCharacter: "a control character cannot stand in YAML. If the file is UTF-16, pass its bytes, not a string.",
  directive: "a % directive is not understood.",
  escape: "a backslash in double quotes starts no known escape. Double it, or use single quotes.",
  indentation: `this does not line up with the entries around it, or a bracket is not closed. ${CHECK_INDENTATION}.`,
  longKey: "a key is longer than 1024 characters.",
  missing: `a closing quote or bracket, a comma, a "- " or a ": " is missing.`,
  multilineKey: `a key runs over several lines. ${CHECK_INDENTATION}, and that a space follows each colon.`,
  nameless: `an anchor (&) or alias (*) has no name. ${QUOTE_IT}`,
  reservedStart: `an unquoted value cannot start with this character. ${QUOTE_IT}`,
  tab: "a tab is used as indentation. Use spaces.",
  unexpected: `this is not valid YAML or JSON here. ${CHECK_INDENTATION}, quotes and brackets.`,
} as const;
