{{- if .Values.serviceAccount.create }}
{{- $workload := .Values.podIdentity.azureWorkload }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "azscaler.serviceAccount" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "azscaler.labels" . | nindent 4 }}
    {{- if $workload.enabled }}
    azure.workload.identity/use: "true"
    {{- end }}
  {{- if or $workload.enabled .Values.serviceAccount.annotations }}
  annotations:
    {{- if $workload.enabled }}
    azure.workload.identity/client-id: {{ $workload.clientId | quote }}
    {{- with $workload.tenantId }}
    azure.workload.identity/tenant-id: {{ quote . }}
    {{- end }}
    azure.workload.identity/service-account-token-expiration: {{ int $workload.tokenExpiration | quote }}
    {{- end }}
    {{- with .Values.serviceAccount.annotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end }}
