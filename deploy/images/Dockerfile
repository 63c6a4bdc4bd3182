# A toolchain and a worker on top of any base with glibc 2.28 or newer.
# `opgrid toolchains image` lays out the build context and gives the arguments.
ARG BASE
FROM ${BASE}

COPY opgrid /opt/opgrid
COPY installer /installer

ARG TOOLCHAIN
ENV OPGRID_CACHE=/opt/opgrid/cache
RUN export PATH="/installer:$PATH" MAMBA_ROOT_PREFIX=/installer/mamba UV_CACHE_DIR=/installer/uv \
        SSL_CERT_FILE=/installer/certificates.pem MAMBA_SSL_VERIFY=/installer/certificates.pem \
    && /opt/opgrid/bin/opgrid-worker --install-only --toolchain "$TOOLCHAIN" \
    && rm -rf /installer

ARG PREFIX
ENV PATH=${PREFIX}/bin:${PATH} OPGRID_HOME=/tmp/opgrid HOME=/tmp
USER 65534:65534
ENTRYPOINT ["/opt/opgrid/bin/opgrid-worker"]
