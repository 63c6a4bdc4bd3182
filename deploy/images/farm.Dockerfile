# The coordinator, the commands and Redis, on any base with bash and glibc 2.28 or newer.
# deploy/farm-image gives it an installed tree as its context.
ARG BASE
FROM ${BASE}
USER 0

COPY . /opt/opgrid
# A new volume takes its owner from these. Redis's folder and user are those of its official image.
RUN install -d -o 65534 -g 65534 /var/lib/opgrid && install -d -o 999 -g 999 /data
ENV PATH=/opt/opgrid/libexec/opgrid/bin:${PATH} OPGRID_HOME=/var/lib/opgrid HOME=/tmp
USER 65534:65534
ENTRYPOINT ["opgrid"]
