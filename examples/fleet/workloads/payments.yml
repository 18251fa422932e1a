---
# A service that uses less memory than it requests, and finishes its work before it exits.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
spec:
  replicas: 1
  selector:
    matchLabels: {app: payments}
  template:
    metadata:
      labels: {app: payments}
    spec:
      terminationGracePeriodSeconds: 8
      containers:
        - name: server
          image: busybox:1.37.0
          command:
            - /bin/busybox
            - sh
            - -c
            - |
              trap '/bin/busybox sleep 2; exit 0' TERM
              /bin/busybox dd if=/dev/zero of=/dev/shm/cache bs=1M count=40
              /bin/busybox sleep 3600 & wait
          resources:
            requests: {memory: 64Mi}
