# Two replicas. They need PostgreSQL, a Service named node-red, and a Secret named flowgate with the keys used below.
apiVersion: v1
kind: ConfigMap
metadata:
  name: flowgate
data:
  flowgate.yaml: |
    listen: 0.0.0.0:8780
    publicUrl: https://mcp.example.com
    # trustedProxies: [10.42.0.0/24] # your ingress controller's addresses
    store: ${FLOWGATE_STORE} # postgres://…, which the replicas share
    internal:
      listen: 0.0.0.0:8781
      url: http://${FLOWGATE_POD_IP}:8781 # a callback must reach the replica that holds the call
      token: ${FLOWGATE_CONSOLE_TOKEN}
    nodeRed:
      url: http://node-red:1880
      secret: ${FLOWGATE_SECRET}
    limits:
      drainSeconds: 10 # requests still arrive until every proxy has dropped the pod
      shutdownSeconds: 30
    servers:
      home:
        auth:
          signIn: true
        access:
          defaultGroups: [admin]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: flowgate
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app: flowgate }
  template:
    metadata:
      labels: { app: flowgate }
    spec:
      # Above limits.drainSeconds + limits.shutdownSeconds + 1.
      terminationGracePeriodSeconds: 50
      automountServiceAccountToken: false
      # They would add FLOWGATE_PORT and the like to the variables that the configuration can read.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: flowgate
          image: flowgate:0.3.0 # built from ../docker/Dockerfile; name your own copy
          args: [serve, --config, /etc/flowgate/flowgate.yaml]
          env:
            - name: FLOWGATE_POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            - name: FLOWGATE_SECRET
              valueFrom:
                secretKeyRef: { name: flowgate, key: node-red-secret }
            - name: FLOWGATE_CONSOLE_TOKEN
              valueFrom:
                secretKeyRef: { name: flowgate, key: console-token }
            - name: FLOWGATE_STORE
              valueFrom:
                secretKeyRef: { name: flowgate, key: store }
          ports:
            - { name: mcp, containerPort: 8780 }
            - { name: internal, containerPort: 8781 }
          readinessProbe:
            httpGet: { path: /readyz, port: internal }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: internal }
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 768Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/flowgate, readOnly: true }
      volumes:
        - name: config
          configMap: { name: flowgate }
---
# Point your Ingress here. The internal port is left out on purpose.
apiVersion: v1
kind: Service
metadata:
  name: flowgate
spec:
  selector: { app: flowgate }
  ports:
    - { name: mcp, port: 8780, targetPort: mcp }
