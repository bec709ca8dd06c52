# Records every pod's counters on each node, and writes them for node_exporter's textfile collector.
# docs/guides/watch-a-container-host.md gives the reason for each privilege, and what was tested.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: nicstat-tui
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: nicstat-tui}
  template:
    metadata:
      labels: {app: nicstat-tui}
    spec:
      hostNetwork: true
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      containers:
        - name: nicstat-tui
          # Build packaging/container/Containerfile, and put its name in your registry here.
          image: localhost/nicstat-tui:latest
          imagePullPolicy: IfNotPresent
          args:
            - --quiet
            - --since=start
            - --log=/recordings/%F.nicstat
            - --log-limit=1G
            - --log=/metrics/nicstat.prom
          securityContext:
            capabilities:
              drop: [ALL]
              add: [SYS_ADMIN, NET_ADMIN, SYS_PTRACE, DAC_READ_SEARCH]
            readOnlyRootFilesystem: true
            # The usual profiles keep a container from looking at other containers' processes.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          volumeMounts:
            - {name: pod-names, mountPath: /var/log/pods, readOnly: true}
            - {name: recordings, mountPath: /recordings}
            - {name: metrics, mountPath: /metrics}
      volumes:
        - name: pod-names
          hostPath: {path: /var/log/pods, type: Directory}
        - name: recordings
          hostPath: {path: /var/lib/nicstat-tui, type: DirectoryOrCreate}
        - name: metrics
          hostPath: {path: /var/lib/prometheus/node-exporter, type: DirectoryOrCreate}
