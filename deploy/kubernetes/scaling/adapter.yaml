# For prometheus-adapter's configuration, which serves the series to the autoscalers.
externalRules:
  - seriesQuery: opgrid_queue_depth
    resources:
      namespaced: false
    metricsQuery: max by (queue) (<<.Series>>{<<.LabelMatchers>>})
