apiVersion: 1
datasources:
  - name: opgrid
    uid: opgrid-prometheus  # The dashboards refer to it by this.
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    jsonData:
      timeInterval: 15s  # The scrape interval, from which rates take their window.
