const { paths } = require("./tsconfig.json").compilerOptions;

// These are published as ES modules only.
const ES_MODULES = "(?:cel-js|arktype|arkregex|@ark)/";

const common = {
  transform: { [`\\.ts$|${ES_MODULES}.*\\.js$`]: ["@swc/jest", { jsc: { target: "es2022" } }] },
  transformIgnorePatterns: [`/node_modules/(?!.*${ES_MODULES})`],
  moduleNameMapper: {
    ...Object.fromEntries(
      Object.entries(paths).map(([name, [file]]) => [
        `^${name.replace("*", "(.*)")}$`,
        `<rootDir>/${file.replace("*", "$1")}`,
      ]),
    ),
    "^(\\.{1,2}/.*)\\.js$": "$1",
  },
  modulePathIgnorePatterns: ["<rootDir>/dist/"],
};

module.exports = {
  testTimeout: 120_000,
  projects: [
    {
      ...common,
      displayName: "unit",
      testMatch: ["<rootDir>/{packages,examples,test}/**/*.test.ts"],
      testPathIgnorePatterns: ["/node_modules/", "<rootDir>/test/(cluster|corpus|release)/"],
    },
    { ...common, displayName: "cluster", testMatch: ["<rootDir>/test/cluster/**/*.test.ts"] },
    { ...common, displayName: "corpus", testMatch: ["<rootDir>/test/corpus/**/*.test.ts"] },
    { ...common, displayName: "release", testMatch: ["<rootDir>/test/release/**/*.test.ts"] },
  ],
};
