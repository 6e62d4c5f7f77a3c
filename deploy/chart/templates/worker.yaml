apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-worker
  labels:
    {{- include "bumpgate.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.worker.replicas }}
  selector:
    matchLabels:
      {{- include "bumpgate.labels" . | nindent 6 }}
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        {{- include "bumpgate.labels" . | nindent 8 }}
        app.kubernetes.io/component: worker
      annotations:
        checksum/config: {{ .Values.config | sha256sum | quote }}
    spec:
      {{- include "bumpgate.pod" . | nindent 6 }}
      # An unmasked /proc is allowed only in a user namespace of the pod's own.
      hostUsers: false
      containers:
        - name: worker
          image: {{ .Values.worker.image | default .Values.image | quote }}
          args: [worker, --jobs, {{ .Values.worker.jobs | quote }}, --format, json]
          securityContext:
            {{- include "bumpgate.confined" . | nindent 12 }}
            # bubblewrap makes a user namespace and mounts /proc, which the defaults forbid.
            procMount: Unmasked
            seccompProfile:
              type: Unconfined
            appArmorProfile:
              type: Unconfined
          resources:
            {{- toYaml .Values.worker.resources | nindent 12 }}
          {{- include "bumpgate.container" . | nindent 10 }}
      volumes:
        {{- include "bumpgate.volumes" . | nindent 8 }}
        - name: home
          emptyDir: {}
