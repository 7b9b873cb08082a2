apiVersion: v1
kind: Service
metadata:
  {{- include "azscaler.metadata" . | nindent 2 }}
  {{- with .Values.serviceAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector: {{- include "azscaler.selector" . | nindent 4 }}
  ports:
    # A service mesh must not parse TLS as gRPC.
    - {name: grpc, port: 9090, targetPort: grpc, appProtocol: {{ eq .Values.tls.mode "none" | ternary "grpc" "tls" }}}
    - {name: http, port: 8080, targetPort: http}
