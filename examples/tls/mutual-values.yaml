# Chart values: KEDA and azscaler verify each other. certificates.sh makes both Secrets.
tls:
  mode: mutual
  existingSecret: azscaler-tls
  kedaSecret: azscaler-client-tls
