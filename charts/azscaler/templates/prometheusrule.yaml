{{- if .Values.prometheusRule.enabled }}
{{- $job := printf "job=%q, namespace=%q" (include "azscaler.name" .) .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "azscaler.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "azscaler.labelsWith" (list . .Values.prometheusRule.labels) | nindent 4 }}
spec:
  groups:
    - name: azscaler
      rules:
        - alert: AzscalerDown
          expr: absent(max by (namespace) (up{ {{- $job -}} }) == 1)
          for: 2m
          labels: {severity: critical, namespace: {{ .Release.Namespace | quote }}}
          annotations:
            summary: No replica of azscaler answers.
            description: KEDA holds every workload at its replica count, and fallback does not start.
        - alert: AzscalerConfigRejected
          expr: min by (namespace) (azscaler_config_last_reload_successful{ {{- $job -}} }) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: azscaler rejected its config file.
            description: The last good grants still apply, but a new pod will not start. The log names the fault.
        - alert: AzscalerSignInFailing
          expr: sum by (namespace, result) (rate(azscaler_token_requests_total{ {{- $job }}, result!="ok"}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: An identity cannot sign in to Entra ID.
            description: The Events of the affected objects name the identity and the fix.
        - alert: AzscalerThrottled
          expr: sum by (namespace) (rate(azscaler_azure_calls_total{ {{- $job }}, result="throttled"}[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Service Bus throttles azscaler.
            description: Lower maxCallsPerSecond, or give the Service Bus namespace more capacity.
        - alert: AzscalerOverBudget
          expr: >-
            sum by (namespace) (rate(azscaler_budget_delayed_calls_total{ {{- $job -}} }[5m]))
            / sum by (namespace) (rate(azscaler_azure_calls_total{ {{- $job -}} }[5m])) > 0.5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Most calls to Azure wait for the call budget.
            description: Readings age and scaling lags. Raise maxCallsPerSecond or refresh.
        - alert: AzscalerStaleReadings
          expr: sum by (namespace) (rate(azscaler_stale_readings_total{ {{- $job -}} }[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: azscaler keeps serving old readings.
            description: Azure fails, or the call budget is spent. Past maxStale the triggers fail and KEDA's fallback starts.
        - alert: AzscalerTriggersFailing
          expr: sum by (namespace, reason) (rate(azscaler_refusals_total{ {{- $job -}} }[5m])) > 0
          for: 30m
          labels: {severity: info}
          annotations:
            summary: A trigger keeps failing.
            description: Run azscaler doctor in a pod to find the trigger and the fix.
{{- end }}
