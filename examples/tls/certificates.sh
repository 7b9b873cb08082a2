#!/usr/bin/env bash
# Makes a CA and a year's certificates for azscaler and for KEDA, each laid out as its Secret:
#
#   examples/tls/certificates.sh certs
#   kubectl create secret generic azscaler-tls -n keda --from-file=certs/server
#   kubectl create secret generic azscaler-client-tls -n keda --from-file=certs/client
#
# A second run renews the certificates and keeps the CA.
set -euo pipefail

dir=${1:?usage: certificates.sh FOLDER [NAMES, as in DNS:azscaler.keda,IP:10.0.0.9]}
# The host in the triggers' scalerAddress must be among these.
names=${2:-DNS:azscaler.keda,DNS:azscaler.keda.svc}

umask 077
mkdir -p -- "$dir"
cd -- "$dir"

# issue KEY CERTIFICATE COMMON_NAME EXTENSIONS SIGNING_FLAGS...
issue() {
	openssl ecparam -genkey -name prime256v1 -noout -out "$1"
	openssl req -new -key "$1" -subj "/CN=$3" |
		openssl x509 -req -sha256 -set_serial "0x$(openssl rand -hex 16)" -extfile <(tr ';' '\n' <<<"$4") -out "$2" "${@:5}"
}

[[ -f ca.crt ]] || issue ca.key ca.crt "azscaler CA" \
	"basicConstraints=critical,CA:TRUE;keyUsage=critical,keyCertSign;subjectKeyIdentifier=hash" -signkey ca.key -days 3650

mkdir -p server client
by_ca=(-CA ca.crt -CAkey ca.key -days 365)
issue server/tls.key server/tls.crt azscaler "extendedKeyUsage=serverAuth;subjectAltName=$names" "${by_ca[@]}"
issue client/tls.key client/tls.crt keda-operator "extendedKeyUsage=clientAuth" "${by_ca[@]}"
cp ca.crt server/
cp ca.crt client/
