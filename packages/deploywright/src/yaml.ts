// The `deploywright/yaml` entry point.
export { formatManifests, parseManifests } from "@deploywright/yaml";

// Lets a user's compiler name the types of other entry points when it writes declarations.
export type {} from "./index.js";
