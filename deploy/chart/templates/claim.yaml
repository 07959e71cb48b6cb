{{- if eq (include "autoscaler.storage" .) "volume" }}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "autoscaler.metadata" (dict "root" . "suffix" "temporal") }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.temporal.storage.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.temporal.storage.size }}
{{- end }}
