apiVersion: 1
providers:
  - name: opgrid
    folder: opgrid
    type: file
    options:
      path: /etc/grafana/dashboards/opgrid
