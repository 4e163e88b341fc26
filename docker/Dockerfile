# Build from the repository's root: docker build -f docker/Dockerfile -t cronledger .
FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json tsconfig.build.json ./
COPY scripts/build-package.js scripts/bundle-cli.js scripts/
COPY apps apps
COPY libs libs
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY examples examples
# By number, so that Kubernetes can tell that it is not root.
USER 1000
EXPOSE 4747
ENTRYPOINT ["node", "dist/apps/cli/src/main.js"]
