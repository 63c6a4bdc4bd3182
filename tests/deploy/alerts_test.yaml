# For `promtool test rules`. Two coordinators, a and b, must raise each alert once.
rule_files:
  - ../../deploy/prometheus/alerts.yaml
evaluation_interval: 1m

tests:
  - name: a regression alerts until a run has none, and only in a suite
    interval: 1m
    input_series:
      - {series: 'opgrid_regressions{instance="a",suite="edge",toolchain="cv@2",operator="Conv"}', values: "_x5 2x5 stale"}
      - {series: 'opgrid_regressions{instance="b",suite="edge",toolchain="cv@2",operator="Conv"}', values: "_x5 2x5 stale"}
      - {series: 'opgrid_regressions{instance="a",suite="edge",toolchain="cv@2",operator="Gemm"}', values: "_x5 1x5 stale"}
      - {series: 'opgrid_regressions{instance="b",suite="edge",toolchain="cv@2",operator="Gemm"}', values: "_x5 1x5 stale"}
      - {series: 'opgrid_regressions{instance="a",suite="(none)",toolchain="cv@2",operator="Conv"}', values: "1x20"}
    alert_rule_test:
      - {alertname: OpgridNewRegression, eval_time: 3m}
      - alertname: OpgridNewRegression
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, suite: edge, toolchain: cv@2}
            exp_annotations:
              summary: "Suite edge has regressions on cv@2: 3"
              description: Its latest run is worse than its baseline. The run's report names the cases.
      - {alertname: OpgridNewRegression, eval_time: 13m}

  - name: an alert links to the farm's pages, if it has any
    interval: 1m
    input_series:
      - {series: 'opgrid_regressions{instance="a",suite="a/b + c",toolchain="cv@2",operator="Conv"}', values: "1x10"}
      - {series: 'opgrid_unserved_runs{instance="a",toolchain="gone@1"}', values: "1x10"}
      - {series: 'opgrid_pages_info{instance="a",url="https://farm:7480"}', values: "1x10"}
    alert_rule_test:
      - alertname: OpgridNewRegression
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, suite: a/b + c, toolchain: cv@2}
            exp_annotations:
              summary: "Suite a/b + c has regressions on cv@2: 1"
              description: >-
                Its latest run is worse than its baseline. The run's report names the cases.
                https://farm:7480/suites/a%2Fb%20%2B%20c
      - alertname: OpgridNoWorker
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, toolchain: gone@1}
            exp_annotations:
              summary: A run waits for gone@1, which no worker offers
              description: >-
                The run ends incomplete when the coordinator's --patience runs out.
                https://farm:7480/farm

  - name: a suite is late after 26 hours
    interval: 5m
    input_series:
      - {series: 'opgrid_suite_last_complete_timestamp_seconds{instance="a",suite="late"}', values: "60x340"}
      - {series: 'opgrid_suite_last_complete_timestamp_seconds{instance="b",suite="late"}', values: "60x340"}
      - {series: 'opgrid_suite_last_complete_timestamp_seconds{instance="a",suite="punctual"}', values: "60x290 87000x50"}
    alert_rule_test:
      - {alertname: OpgridMissedNightly, eval_time: 25h}
      - alertname: OpgridMissedNightly
        eval_time: 27h
        exp_alerts:
          - exp_labels: {severity: warning, suite: late}
            exp_annotations:
              summary: Suite late has had no complete run for 26 hours
              description: It was not submitted, or it ended incomplete. See `opgrid runs`.

  - name: a queue is stuck when it is old and nothing finishes
    interval: 1m
    input_series:
      - {series: 'opgrid_queue_age_seconds{instance="a",toolchain="stuck@1"}', values: "0+60x60"}
      - {series: 'opgrid_queue_age_seconds{instance="b",toolchain="stuck@1"}', values: "0+60x60"}
      - {series: 'opgrid_job_duration_seconds_count{instance="a",toolchain="stuck@1"}', values: "0+1x10 10x50"}
      - {series: 'opgrid_queue_age_seconds{instance="a",toolchain="long@1"}', values: "0+60x60"}
      - {series: 'opgrid_job_duration_seconds_count{instance="a",toolchain="long@1"}', values: "0+1x60"}
      - {series: 'opgrid_queue_age_seconds{instance="a",toolchain="idle@1"}', values: "0x60"}
      - {series: 'opgrid_job_duration_seconds_count{instance="a",toolchain="idle@1"}', values: "7x60"}
    alert_rule_test:
      - {alertname: OpgridStuckQueue, eval_time: 35m}
      - alertname: OpgridStuckQueue
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, toolchain: stuck@1}
            exp_annotations:
              summary: Jobs wait for stuck@1, and none has finished for 30 minutes
              description: See `opgrid workers`, and the workers' logs.

  - name: a worker's restart is no alert, and its absence is
    interval: 1m
    input_series:
      - {series: 'opgrid_unserved_runs{instance="a",toolchain="gone@1"}', values: "1x10"}
      - {series: 'opgrid_unserved_runs{instance="a",toolchain="back@1"}', values: "1x2 0x8"}
    alert_rule_test:
      - alertname: OpgridNoWorker
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, toolchain: gone@1}
            exp_annotations:
              summary: A run waits for gone@1, which no worker offers
              description: The run ends incomplete when the coordinator's --patience runs out.

  - name: a board alerts while it is quarantined
    interval: 1m
    input_series:
      - {series: 'opgrid_boards{instance="a",host="lab",board="rock",state="quarantined"}', values: "1x10 0x5"}
      - {series: 'opgrid_boards{instance="b",host="lab",board="rock",state="quarantined"}', values: "1x10 0x5"}
      - {series: 'opgrid_boards{instance="a",host="lab",board="pi",state="ready"}', values: "1x15"}
    alert_rule_test:
      - alertname: OpgridQuarantinedBoard
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, host: lab, board: rock}
            exp_annotations:
              summary: Board rock of lab is quarantined
              description: It stayed sick after a reset. `opgrid workers` gives the reason.
      - {alertname: OpgridQuarantinedBoard, eval_time: 12m}

  - name: the farm is down only when no coordinator reaches Redis
    interval: 1m
    input_series:
      - {series: 'opgrid_redis_up{instance="a"}', values: "1 stale"}
      - {series: 'opgrid_redis_up{instance="b"}', values: "1x10 0x10"}
    alert_rule_test:
      - {alertname: OpgridFarmDown, eval_time: 10m}
      - alertname: OpgridFarmDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No coordinator is up and in touch with Redis
              description: Runs go on when one is back.

  - name: a certificate is named two weeks before it expires
    interval: 1d
    input_series:
      - {series: 'opgrid_certificate_expiry_timestamp_seconds{instance="a"}', values: "1296000x3"}
    alert_rule_test:
      - {alertname: OpgridCertificateExpires, eval_time: 0d}
      - alertname: OpgridCertificateExpires
        eval_time: 2d
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A coordinator's TLS certificate expires within 14 days
              description: Replace its files. The coordinator needs no restart.
