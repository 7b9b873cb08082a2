{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "azscaler.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "azscaler.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9090}]
      from:
        {{- with .Values.networkPolicy.grpcFrom }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ .Values.keda.namespace | quote }}
          podSelector:
            matchLabels:
              app: keda-operator
        {{- end }}
    - ports: [{port: 8080}]
      {{- with .Values.networkPolicy.httpFrom }}
      from:
        {{- toYaml . | nindent 8 }}
        - podSelector:
            matchLabels: {{- include "azscaler.testSelector" $ | nindent 14 }}
      {{- end }}
{{- end }}
