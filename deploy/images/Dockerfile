# A toolchain and a worker on top of any base with glibc 2.28 or newer.
# `opgrid toolchains image` lays out the build context and gives the arguments.
ARG BASE
FROM ${BASE}
USER 0

# Settings come first: some storage drivers scan the whole image at every step.
ARG TOOLCHAIN
ARG PREFIX
ENV PATH=${PREFIX}/bin:${PATH} OPGRID_CACHE=/opt/opgrid/cache OPGRID_HOME=/tmp/opgrid HOME=/tmp
ENTRYPOINT ["/opt/opgrid/bin/opgrid-worker"]

COPY opgrid /opt/opgrid
COPY installer /installer
RUN export PATH="/installer:$PATH" HOME=/installer MAMBA_ROOT_PREFIX=/installer/mamba \
        SSL_CERT_FILE=/installer/certificates.pem MAMBA_SSL_VERIFY=/installer/certificates.pem \
    && /opt/opgrid/bin/opgrid-worker --install-only --toolchain "$TOOLCHAIN" \
    && rm -rf /installer
USER 65534:65534
