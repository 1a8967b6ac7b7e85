// What the packages above may use. What users get is picked by hand in the `deploywright` package.
export { formatManifests } from "./manifests/format.js";
export { type LocatedManifest, locateManifests, parseDocumentValues, parseManifests } from "./manifests/parse.js";
export { MANIFEST_LIMITS } from "./syntax/limits.js";
