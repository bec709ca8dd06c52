# For `promtool test rules`. Each alert has a series that fires it, and one that must not.
rule_files:
  - ../../packaging/prometheus/alerts.yml
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: nicstat_lost_packets_total{instance="a",device="eth0",direction="rx",stage="ring",intended="no"}
        values: 0+600x20
      - series: nicstat_lost_packets_total{instance="a",direction="rx",stage="socket",intended="no"}
        values: 0+120x20
      - series: nicstat_lost_packets_total{instance="a",device="eth0",direction="rx",stage="driver",intended="yes"}
        values: 0+600x20
      # A restart of the service is no loss.
      - series: nicstat_lost_packets_total{instance="b",device="eth0",direction="rx",stage="wire",intended="no"}
        values: 9000+0x9 0+0x10
      - series: nicstat_lost_packets_total{instance="a",device="eth1",direction="rx",stage="wire",intended="no"}
        values: 0+0x9 1+0x10
    alert_rule_test:
      - eval_time: 3m
        alertname: NicstatPacketsLost
      - eval_time: 15m
        alertname: NicstatPacketsLost
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: eth0, direction: rx, stage: ring, intended: "no"}
            exp_annotations:
              summary: a eth0 loses 10 rx packets a second at stage ring
          - exp_labels: {severity: warning, instance: a, direction: rx, stage: socket, intended: "no"}
            exp_annotations:
              summary: a (no one device) loses 2 rx packets a second at stage socket
      - eval_time: 15m
        alertname: NicstatWireErrors
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: eth1, direction: rx, stage: wire, intended: "no"}
            exp_annotations:
              summary: a eth1 loses frames on the wire

  - interval: 1m
    input_series:
      - series: nicstat_device_speed_bytes_per_second{instance="a",device="eth0"}
        values: 1000+0x20
      - series: nicstat_recent_peak_wire_bytes_per_second{instance="a",device="eth0",direction="rx"}
        values: 950+0x20
      - series: nicstat_recent_peak_wire_bytes_per_second{instance="a",device="eth0",direction="tx"}
        values: 500+0x20
      - series: nicstat_device_speed_bytes_per_second{instance="b",device="eth0"}
        values: 1000+0x20
      - series: nicstat_recent_peak_wire_bytes_per_second{instance="b",device="eth0",direction="rx"}
        values: 5000+0x20
      - series: nicstat_recent_peak_ambiguous{instance="b",device="eth0",direction="rx"}
        values: 1+0x20
      - series: nicstat_recent_peak_wire_bytes_per_second{instance="a",device="veth0",direction="tx"}
        values: 5000+0x20
      - series: nicstat_device_carrier_losses_total{instance="a",device="eth0"}
        values: 0+0x9 1 2 3+0x9
      - series: nicstat_device_carrier_losses_total{instance="a",device="eth1"}
        values: 0+0x9 1+0x11
      - series: nicstat_source_up{instance="a",device="eth0",source="ethtool"}
        values: 0+0x20
      - series: nicstat_source_up{instance="a",device="eth0",source="link"}
        values: 1+0x13 0+0x6
    alert_rule_test:
      - eval_time: 15m
        alertname: NicstatPeakNearLinkSpeed
        exp_alerts:
          - exp_labels: {severity: info, instance: a, device: eth0, direction: rx}
            exp_annotations:
              summary: a eth0 rx peaks at 95% of its link's speed
      - eval_time: 15m
        alertname: NicstatLinkFlapping
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: eth0}
            exp_annotations:
              summary: a eth0 keeps losing its carrier
      - eval_time: 15m
        alertname: NicstatSourceDown
        exp_alerts:
          - exp_labels: {severity: info, instance: a, device: eth0, source: ethtool}
            exp_annotations:
              summary: a cannot read ethtool, so losses may go unseen

  - interval: 1m
    input_series:
      - series: nicstat_report_timestamp_seconds{instance="well"}
        values: 0+60x20
      - series: nicstat_report_timestamp_seconds{instance="hung"}
        values: 0+0x20
      - series: nicstat_report_timestamp_seconds{instance="stopped"}
        values: 0+60x3 stale
    alert_rule_test:
      - eval_time: 15m
        alertname: NicstatStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: hung}
            exp_annotations:
              summary: hung exports readings that are over five minutes old
      - eval_time: 15m
        alertname: NicstatGone
        exp_alerts:
          - exp_labels: {severity: warning, instance: stopped}
            exp_annotations:
              summary: stopped no longer exports nicstat metrics

  - interval: 1m
    input_series:
      - series: nicstat_verdict_gaps{instance="new",kind="unexplained"}
        values: 0+0x5 1+0x20
      - series: nicstat_verdict_gaps{instance="old",kind="unexplained"}
        values: 1+0x25
    alert_rule_test:
      - eval_time: 20m
        alertname: NicstatLossUncounted
        exp_alerts:
          - exp_labels: {severity: info, instance: new, kind: unexplained}
            exp_annotations:
              summary: "new may have lost packets uncounted: unexplained"

  - interval: 1m
    input_series:
      - series: nicstat_tcp_sent_segments_total{instance="lossy"}
        values: 0+60000x25
      - series: nicstat_tcp_retransmitted_segments_total{instance="lossy"}
        values: 0+3000x25
      - series: nicstat_tcp_spurious_segments_total{instance="lossy"}
        values: 0+0x25
      - series: nicstat_tcp_sent_segments_total{instance="reordered"}
        values: 0+60000x25
      - series: nicstat_tcp_retransmitted_segments_total{instance="reordered"}
        values: 0+3000x25
      - series: nicstat_tcp_spurious_segments_total{instance="reordered"}
        values: 0+3000x25
    alert_rule_test:
      - eval_time: 20m
        alertname: NicstatTcpRetransmitting
        exp_alerts:
          - exp_labels: {severity: warning, instance: lossy}
            exp_annotations:
              summary: lossy has to send 5% of its TCP segments again
