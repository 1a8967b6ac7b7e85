# From the repository's root: docker build -f examples/operator/Dockerfile .
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npx -y pnpm@12.30.1 install --frozen-lockfile
RUN npx esbuild examples/operator/main.ts --bundle --minify --platform=node --outfile=/operator.cjs

FROM node:24-slim
COPY --from=build /operator.cjs /operator.cjs
USER 65532
ENTRYPOINT ["node", "/operator.cjs"]
