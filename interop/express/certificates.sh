#!/bin/sh
# Writes a throwaway CA, and a server and a client certificate from it, to the folder $1.
set -eu
umask 077
mkdir -p "${1:?usage: certificates.sh FOLDER}"
cd "$1"

certificate() {
  name=$1
  shift
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 \
    -subj "/CN=gtp-conform example $name" -keyout "$name.key" -out "$name.pem" "$@"
}

certificate ca
certificate server -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
certificate client -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE
