# Example alerts for nicstat-tui's metrics. The thresholds are starting points.
groups:
  - name: nicstat
    rules:
      - alert: NicstatPacketsLost
        expr: rate(nicstat_lost_packets_total{intended="no"}[5m]) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} {{ or $labels.device "(no one device)" }} loses
            {{ $value | humanize }} {{ $labels.direction }} packets a second
            at stage {{ $labels.stage }}

      # The loss may be here or beyond this host. A few segments on a quiet host do not count.
      - alert: NicstatTcpRetransmitting
        expr: >-
          (rate(nicstat_tcp_retransmitted_segments_total[5m])
          - rate(nicstat_tcp_spurious_segments_total[5m]) > 1)
          / rate(nicstat_tcp_sent_segments_total[5m]) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} has to send {{ $value | humanizePercentage }} of its TCP
            segments again

      # A healthy link has none at all.
      - alert: NicstatWireErrors
        expr: increase(nicstat_lost_packets_total{stage="wire",intended="no"}[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }} loses frames on the wire"

      # A burst can fill a link whose mean rate is low, and so can the framing of small packets.
      - alert: NicstatPeakNearLinkSpeed
        expr: >-
          nicstat_recent_peak_wire_bytes_per_second
          / ignoring (direction) group_left nicstat_device_speed_bytes_per_second > 0.9
          unless nicstat_recent_peak_ambiguous == 1
        for: 10m
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }} {{ $labels.direction }} peaks at
            {{ $value | humanizePercentage }} of its link's speed

      - alert: NicstatLinkFlapping
        expr: increase(nicstat_device_carrier_losses_total[15m]) > 2
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }} keeps losing its carrier"

      # A gap stays for the rest of the run, so only a new one alerts. Some kinds pass by themselves.
      - alert: NicstatLossUncounted
        expr: >-
          nicstat_verdict_gaps{kind!~"unsettled|source_stale|source_failed"}
          > min_over_time(nicstat_verdict_gaps[1h])
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} may have lost packets uncounted: {{ $labels.kind }}"

      - alert: NicstatSourceDown
        expr: nicstat_source_up == 0
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} cannot read {{ $labels.source }}, so losses may go unseen"

      # node_exporter goes on serving a file that nobody writes.
      - alert: NicstatStale
        expr: time() - nicstat_report_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} exports readings that are over five minutes old"

      - alert: NicstatGone
        expr: >-
          max_over_time(nicstat_report_timestamp_seconds[1d])
          unless nicstat_report_timestamp_seconds
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} no longer exports nicstat metrics"
