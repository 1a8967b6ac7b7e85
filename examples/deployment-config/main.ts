// A DeploymentConfig's whole life, on the memory client: tsx examples/deployment-config/main.ts
import { tellStory } from "./story.js";

tellStory(console.log).catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
