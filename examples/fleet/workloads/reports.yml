---
# A batch job that uses more memory than it requests, and can be run again.
apiVersion: batch/v1
kind: Job
metadata:
  name: reports
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 2
      containers:
        - name: job
          image: busybox:1.37.0
          command:
            - /bin/busybox
            - sh
            - -c
            - /bin/busybox dd if=/dev/zero of=/dev/shm/rows bs=1M count=20; /bin/busybox sleep 3600
          resources:
            requests: {memory: 8Mi}
