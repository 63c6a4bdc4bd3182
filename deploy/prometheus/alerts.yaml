# Every coordinator serves the whole farm's figures, so each rule takes their maximum.
groups:
  - name: opgrid
    rules:
      - alert: OpgridNewRegression
        expr: max by (suite, toolchain) (sum by (instance, suite, toolchain) (opgrid_regressions{suite!="(none)"})) > 0
        labels:
          severity: warning
        annotations:
          summary: "Suite {{ $labels.suite }} has regressions on {{ $labels.toolchain }}: {{ $value }}"
          description: >-
            Its latest run is worse than its baseline. The run's report names the cases.
            {{- with query "opgrid_pages_info" }} {{ . | first | label "url" }}/suites/{{ $labels.suite | urlquery | reReplaceAll "[+]" "%20" }}{{ end }}

      - alert: OpgridMissedNightly
        expr: time() - max by (suite) (opgrid_suite_last_complete_timestamp_seconds) > 26 * 3600
        labels:
          severity: warning
        annotations:
          summary: "Suite {{ $labels.suite }} has had no complete run for 26 hours"
          description: >-
            It was not submitted, or it ended incomplete. See `opgrid runs`.
            {{- with query "opgrid_pages_info" }} {{ . | first | label "url" }}/suites/{{ $labels.suite | urlquery | reReplaceAll "[+]" "%20" }}{{ end }}

      # A long queue that moves is not stuck, so its age alone would not do.
      - alert: OpgridStuckQueue
        expr: |
          max by (toolchain) (opgrid_queue_age_seconds) > 1800
          unless on (toolchain) increase(opgrid_job_duration_seconds_count[30m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Jobs wait for {{ $labels.toolchain }}, and none has finished for 30 minutes"
          description: >-
            See `opgrid workers`, and the workers' logs.
            {{- with query "opgrid_pages_info" }} {{ . | first | label "url" }}/farm{{ end }}

      - alert: OpgridNoWorker
        expr: max by (toolchain) (opgrid_unserved_runs) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A run waits for {{ $labels.toolchain }}, which no worker offers"
          description: >-
            The run ends incomplete when the coordinator's --patience runs out.
            {{- with query "opgrid_pages_info" }} {{ . | first | label "url" }}/farm{{ end }}

      - alert: OpgridQuarantinedBoard
        expr: max by (host, board) (opgrid_boards{state="quarantined"}) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Board {{ $labels.board }} of {{ $labels.host }} is quarantined"
          description: >-
            It stayed sick after a reset. `opgrid workers` gives the reason.
            {{- with query "opgrid_pages_info" }} {{ . | first | label "url" }}/farm{{ end }}

      - alert: OpgridCertificateExpires
        expr: min(opgrid_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        labels:
          severity: warning
        annotations:
          summary: A coordinator's TLS certificate expires within 14 days
          description: Replace its files. The coordinator needs no restart.

      # Without it, a dead farm would silence every rule above.
      - alert: OpgridFarmDown
        expr: absent(opgrid_redis_up == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No coordinator is up and in touch with Redis
          description: Runs go on when one is back.
