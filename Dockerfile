# Debian, since the embedded database's file lock has no build for Alpine's musl.
FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node build.mjs --installed && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN chmod 755 dist/interfaces/cli/main.js \
  && ln -s /app/dist/interfaces/cli/main.js /usr/local/bin/mcp-ledger \
  && install -d -o node -g node -m 700 /data

# The image's user "node", by number so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /data
ENV NODE_ENV=production HOST=0.0.0.0 PORT=8080 DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["node", "-e", \
  "fetch(`http://127.0.0.1:${process.env.PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["mcp-ledger"]
CMD ["serve"]
