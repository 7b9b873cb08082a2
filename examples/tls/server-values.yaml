# Chart values: KEDA verifies azscaler. certificates.sh makes the Secret.
tls:
  mode: server
  existingSecret: azscaler-tls
