# One image for the controller, the webhook and the movers. From the project's root:
#   docker build -f deploy/Dockerfile -t kopiur-ts .
# The bases hold the versions that test/tools pins. A release resolves each to a digest, and records that.
ARG NODE_IMAGE=docker.io/library/node:24.16.0-bookworm-slim
ARG KOPIA_IMAGE=docker.io/kopia/kopia:0.23.1
ARG RCLONE_IMAGE=docker.io/rclone/rclone:1.73.3
# `prebuilt` takes dist/ as it is, as in the npm package, which has no sources.
ARG PROGRAMS=compiled

FROM ${KOPIA_IMAGE} AS kopia
FROM ${RCLONE_IMAGE} AS rclone

FROM ${NODE_IMAGE} AS compiled
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund && node deploy/build.mjs --no-types

FROM scratch AS prebuilt
COPY dist /src/dist

# buildah 1.28 ignores the default above when it chooses which stages to build.
FROM ${PROGRAMS:-compiled} AS programs

FROM ${NODE_IMAGE}
# Node carries its own CA roots, so its slim image has none for kopia and rclone.
COPY --from=rclone /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=rclone /usr/local/bin/rclone /usr/local/bin/rclone
COPY --from=kopia /bin/kopia /usr/local/bin/kopia
# Without package.json, Node takes the launchers for scripts, and starts them without its loader of ES modules.
COPY --from=programs /src/dist /app/dist
# Pods start faster from compiled code, which only the image's own Node can make.
RUN ["node", "/app/dist/compile.js"]
USER 65532:65532
ENTRYPOINT []
CMD ["node", "/app/dist/cli.js", "--help"]
