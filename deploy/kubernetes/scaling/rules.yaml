# For Prometheus. A Kubernetes label cannot hold the @ : + of a toolchain's id, so the label `queue`
# has hyphens in their place.
groups:
  - name: opgrid-scaling
    rules:
      - record: opgrid_queue_depth
        expr: |
          label_replace(label_replace(label_replace(
            sum by (toolchain) (max by (toolchain, state) (opgrid_queue_jobs)),
            "queue", "$1-$2", "toolchain", "(.*)@(.*)"),
            "queue", "$1-$2", "queue", "(.*):(.*)"),
            "queue", "$1-$2", "queue", "(.*)[+](.*)")
