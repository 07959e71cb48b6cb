{{- with .Values.vpsie.credentials }}
apiVersion: v1
kind: Secret
{{ include "autoscaler.metadata" (dict "root" $ "name" $.Values.vpsie.secretName "namespace" $.Values.vpsie.secretNamespace) }}
data:
  {{- range $key, $value := . }}
  {{ $key }}: {{ trim $value | b64enc | quote }}
  {{- end }}
{{- end }}
