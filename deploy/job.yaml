# Eight shards of one campaign. Each writes its report to a shared volume, and
# `respcheck report /reports/*` merges them. To check a server of yours, put it in the image and add --spawn.
apiVersion: batch/v1
kind: Job
metadata:
  name: respcheck
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A shard with a finding is not retried, and does not stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      securityContext:
        fsGroup: 1000
      containers:
        - name: respcheck
          image: respcheck:0.1.0
          args: [check, --seed=1, --time=30m, "--shard=$(SHARD)/8", "--out=/reports/$(SHARD)"]
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            limits: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: reports, mountPath: /reports}
      volumes:
        - name: reports
          persistentVolumeClaim:
            claimName: respcheck-reports
