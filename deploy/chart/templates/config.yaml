apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "bumpgate.labels" . | nindent 4 }}
data:
  server.toml: {{ .Values.config | quote }}
