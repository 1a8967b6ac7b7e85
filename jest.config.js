const { paths } = require("./tsconfig.json").compilerOptions;

const common = {
  transform: { "\\.ts$|cel-js/.*\\.js$": ["@swc/jest", { jsc: { target: "es2022" } }] },
  // cel-js is published as ES modules only.
  transformIgnorePatterns: ["/node_modules/(?!.*cel-js/)"],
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
