global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: opgrid
    static_configs:
      - targets: ["127.0.0.1:9450"]  # Each coordinator's --metrics.
