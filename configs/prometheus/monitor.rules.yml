# Alert rules for the metrics of `fgauth sib1 monitor`. Name this file in Prometheus's rule_files.

groups:
  - name: fgauth-monitor
    rules:
      # The node exporter goes on serving the file of a monitor that has stopped.
      - alert: FgauthMonitorDown
        expr: time() - fgauth_monitor_updated_timestamp_seconds > 120
        labels:
          severity: critical
        annotations:
          summary: The monitor on {{ $labels.instance }} has stopped, or cannot write its metrics.

      - alert: FgauthMonitorGone
        expr: >-
          max_over_time(fgauth_monitor_updated_timestamp_seconds[1d])
          unless fgauth_monitor_updated_timestamp_seconds
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The metrics of the monitor on {{ $labels.instance }} are no longer scraped.

      - alert: FgauthKnownCell
        expr: fgauth_monitor_cell_alert == 1
        labels:
          severity: critical
        annotations:
          summary: "Cell {{ $labels.cell }} has the alert {{ $labels.alert }}."

      # Those that name no known cell: unknown cells, a silent input and the lists.
      - alert: FgauthAlertStands
        expr: >-
          fgauth_monitor_alerts > (
            count without (plmn, cell) (fgauth_monitor_cell_alert) or 0 * fgauth_monitor_alerts
          )
        labels:
          severity: warning
        annotations:
          summary: "The alert {{ $labels.alert }} stands; the monitor's log has the details."

      # A short attack can be raised and cleared between two scrapes.
      - alert: FgauthAlertPassed
        expr: >-
          increase(fgauth_monitor_alerts_raised_total[5m]) > 0
          unless max_over_time(fgauth_monitor_alerts[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "The alert {{ $labels.alert }} was raised, and cleared before any scrape."

      - alert: FgauthFileRefused
        expr: fgauth_monitor_refused_files > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: An anchor or a list cannot be used, so new revocations may be missed.

      - alert: FgauthStateFailing
        expr: fgauth_monitor_state_failing == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The state cannot be saved, so a restart could let an old list in.

      - alert: FgauthInputUnreadable
        expr: increase(fgauth_monitor_unreadable_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Part of the input cannot be read, so SIB1s may go unchecked.
