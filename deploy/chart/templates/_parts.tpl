{{- define "bumpgate.labels" -}}
app.kubernetes.io/name: bumpgate
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "bumpgate.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
{{- end }}

{{- define "bumpgate.container" -}}
envFrom:
  - secretRef:
      name: {{ .Values.secret | quote }}
env:
  - name: BUMPGATE_SERVER_CONFIG
    value: /etc/bumpgate/server.toml
volumeMounts:
  - name: config
    mountPath: /etc/bumpgate
    readOnly: true
  - name: home
    mountPath: /var/lib/bumpgate
  - name: scratch
    mountPath: /tmp
{{- end }}

{{- define "bumpgate.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}

{{- define "bumpgate.volumes" -}}
- name: config
  configMap:
    name: {{ .Release.Name }}
- name: scratch
  emptyDir: {}
{{- end }}
