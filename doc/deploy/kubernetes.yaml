# First: kubectl create secret generic cruft-serve --from-literal=token=...
# and the claims cruft-workspace and cruft-audit. One replica, since its locks on repositories are its own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cruft-serve
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: {app: cruft-serve}
  template:
    metadata:
      labels: {app: cruft-serve}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cruft-serve
          image: cruft-serve:0.1.0
          env:
            - name: CREW_NODE_TOKEN
              valueFrom:
                secretKeyRef: {name: cruft-serve, key: token}
            - {name: CREW_ALLOWED_COMMANDS, value: "git,node,npm"}
          ports:
            - {name: http, containerPort: 4321}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources:
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: workspace, mountPath: /workspace}
            - {name: audit, mountPath: /audit}
      volumes:
        - name: workspace
          persistentVolumeClaim: {claimName: cruft-workspace}
        - name: audit
          persistentVolumeClaim: {claimName: cruft-audit}
---
apiVersion: v1
kind: Service
metadata:
  name: cruft-serve
spec:
  selector: {app: cruft-serve}
  ports:
    - {name: http, port: 4321, targetPort: http}
