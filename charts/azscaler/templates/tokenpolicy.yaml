{{- if .Values.workloadIdentities.enabled }}
{{- $name := printf "%s.tokens" (include "azscaler.host" .) }}
{{- $audience := .Values.workloadIdentities.audience }}
# RBAC cannot limit a token's audience. Without this policy, the right to request
# tokens would let the scaler act in the cluster as any ServiceAccount.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ quote $name }}
  labels: {{- include "azscaler.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [serviceaccounts/token]
  matchConditions:
    - name: requested-by-azscaler
      expression: {{ printf "request.userInfo.username == %q" (include "azscaler.subject" .) | quote }}
  validations:
    - expression: {{ printf "has(object.spec.audiences) && object.spec.audiences == [%q]" $audience | quote }}
      message: {{ printf "azscaler may request tokens only for the audience %s" $audience | quote }}
      reason: Forbidden
    - expression: has(object.spec.expirationSeconds) && object.spec.expirationSeconds <= 600
      message: azscaler may request tokens for at most 600 seconds
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ quote $name }}
  labels: {{- include "azscaler.labels" . | nindent 4 }}
spec:
  policyName: {{ quote $name }}
  validationActions: [Deny]
{{- end }}
