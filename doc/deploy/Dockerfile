# From the top of the source tree: docker build -f doc/deploy/Dockerfile -t cruft-serve .
FROM debian:12 AS build
COPY . /source
WORKDIR /source
RUN . tools/dev/packages.sh && install_missing "$build_packages" \
    && b2 -j"$(nproc)" --prefix=/opt/cruft install-cruft-serve install-cruft-wrap

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl git nodejs npm tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home cruft && install -d -o cruft /workspace /audit
COPY --from=build /opt/cruft/bin /usr/local/bin
USER 10001
ENV CREW_HOST=0.0.0.0 CREW_WORKSPACE_ROOT=/workspace CREW_AUDIT_DIR=/audit
EXPOSE 4321
HEALTHCHECK CMD ["curl", "-fsS", "http://127.0.0.1:4321/readyz"]
# tini reaps what a cancelled command leaves.
ENTRYPOINT ["tini", "--", "cruft-serve"]
