# 22 or later: the lockfile has the SQLite driver for those.
ARG NODE_VERSION=24

FROM node:${NODE_VERSION}-bookworm AS build
WORKDIR /src
COPY . .
# What `npm pack` ships, beside the locked dependencies. The optional ones only build pages and resize images.
RUN npm ci \
 && tar -xzf "$(npm pack --silent)" \
 && npm prune --omit=dev --omit=optional --ignore-scripts \
 && mv node_modules package/

FROM node:${NODE_VERSION}-bookworm-slim
COPY --from=build /src/package /opt/thump
RUN ln -s /opt/thump/dist/thump.js /usr/local/bin/thump && install -d -o node -g node /var/lib/thump
ENV THUMP_HOST=0.0.0.0 THUMP_DATA_DIR=/var/lib/thump
# A thump.yaml that is mounted here is read.
WORKDIR /etc/thump
# The image's user `node`. Kubernetes can check only a number against runAsNonRoot.
USER 1000:1000
VOLUME /var/lib/thump
EXPOSE 3000
HEALTHCHECK --start-period=30s CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT || 3000}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["thump"]
CMD ["start"]
