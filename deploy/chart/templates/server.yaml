apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-server
  labels:
    {{- include "bumpgate.labels" . | nindent 4 }}
spec:
  # A database has one server, which keeps each repository's notices in order.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "bumpgate.labels" . | nindent 6 }}
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        {{- include "bumpgate.labels" . | nindent 8 }}
        app.kubernetes.io/component: server
      annotations:
        checksum/config: {{ .Values.config | sha256sum | quote }}
    spec:
      {{- include "bumpgate.pod" . | nindent 6 }}
      containers:
        - name: server
          image: {{ .Values.image | quote }}
          args: [serve, --listen, "0.0.0.0:8470", --jobs, "0", --format, json]
          ports:
            - name: http
              containerPort: 8470
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          securityContext:
            {{- include "bumpgate.confined" . | nindent 12 }}
            seccompProfile:
              type: RuntimeDefault
          resources:
            {{- toYaml .Values.server.resources | nindent 12 }}
          {{- include "bumpgate.container" . | nindent 10 }}
      volumes:
        {{- include "bumpgate.volumes" . | nindent 8 }}
        - name: home
          persistentVolumeClaim:
            claimName: {{ .Release.Name }}-server
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-server
  labels:
    {{- include "bumpgate.labels" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: {{ .Values.server.storage | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "bumpgate.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "bumpgate.labels" . | nindent 4 }}
    app.kubernetes.io/component: server
  ports:
    - name: http
      port: 80
      targetPort: http
