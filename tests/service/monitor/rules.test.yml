# For `promtool test rules`. Each rule is quiet at 1m, and fires for its trouble.

rule_files: [../../../configs/prometheus/monitor.rules.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'fgauth_monitor_updated_timestamp_seconds{instance="well"}', values: 0+60x10}
      - {series: 'fgauth_monitor_updated_timestamp_seconds{instance="stuck"}', values: 0 60x9}
      - {series: 'fgauth_monitor_updated_timestamp_seconds{instance="gone"}', values: 0 60 stale}
      - {series: 'fgauth_monitor_cell_alert{alert="revoked",plmn="001-01",cell="0x1"}', values: _ _ 1x8}
      - {series: 'fgauth_monitor_alerts{alert="revoked"}', values: 0 0 1x8}
      - {series: 'fgauth_monitor_alerts_raised_total{alert="revoked"}', values: 0 0 1x8}
      - {series: 'fgauth_monitor_cell_alert{alert="silent",plmn="001-01",cell="0x2"}', values: _ _ 1x8}
      - {series: 'fgauth_monitor_alerts{alert="silent"}', values: 0 0 2x8}
      - {series: 'fgauth_monitor_alerts{alert="list-rollback"}', values: 0 0 1x8}
      - {series: 'fgauth_monitor_alerts{alert="stale"}', values: 0x10}
      - {series: 'fgauth_monitor_alerts_raised_total{alert="stale"}', values: 0 0 0 1x7}
      - {series: fgauth_monitor_refused_files, values: 0 0 1x8}
      - {series: fgauth_monitor_state_failing, values: 0 0 1x8}
      - {series: fgauth_monitor_unreadable_total, values: 0 0 0 4x7}
    promql_expr_test:
      - expr: count(ALERTS) or vector(0)
        eval_time: 1m
        exp_samples: [{labels: "{}", value: 0}]
      - expr: count by (alertname, instance, alert, cell) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="FgauthMonitorDown",instance="stuck"}', value: 1}
          - {labels: '{alertname="FgauthMonitorGone",instance="gone"}', value: 1}
          - {labels: '{alertname="FgauthKnownCell",alert="revoked",cell="0x1"}', value: 1}
          - {labels: '{alertname="FgauthKnownCell",alert="silent",cell="0x2"}', value: 1}
          - {labels: '{alertname="FgauthAlertStands",alert="silent"}', value: 1}
          - {labels: '{alertname="FgauthAlertStands",alert="list-rollback"}', value: 1}
          - {labels: '{alertname="FgauthAlertPassed",alert="stale"}', value: 1}
          - {labels: '{alertname="FgauthFileRefused"}', value: 1}
          - {labels: '{alertname="FgauthStateFailing"}', value: 1}
          - {labels: '{alertname="FgauthInputUnreadable"}', value: 1}
    alert_rule_test:
      - alertname: FgauthKnownCell
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, alert: revoked, plmn: 001-01, cell: "0x1"}
            exp_annotations: {summary: Cell 0x1 has the alert revoked.}
          - exp_labels: {severity: critical, alert: silent, plmn: 001-01, cell: "0x2"}
            exp_annotations: {summary: Cell 0x2 has the alert silent.}
