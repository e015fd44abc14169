ARG NODE_IMAGE=node:24-alpine

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY . .
# The host's umask must not decide who may read the image's files.
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund \
 && node scripts/build.js \
 && mkdir /out \
 && cp -R package.json LICENSE dist deploy docker/entrypoint.sh /out \
 && chmod -R a+rX /out \
 && chmod a+x /out/entrypoint.sh /out/dist/snug.js

FROM ${NODE_IMAGE}
COPY --from=build /out /opt/snug
# The three names at the root are those of upstream's programs, which a pod's `command` may hold.
RUN ln -s /opt/snug/dist/snug.js /usr/local/bin/snug \
 && for name in recommender updater admission-controller; do ln -s /opt/snug/entrypoint.sh "/$name"; done \
 && mkdir -p /run/snug \
 && chown 65534:65534 /run/snug
# More helper threads only take the webhook's core, and memory.
ENV NODE_OPTIONS=--v8-pool-size=1
USER 65534:65534
ENTRYPOINT ["/opt/snug/entrypoint.sh"]
# Or the base image's would be taken for our arguments.
CMD []
