#!/bin/sh
# An Open Payments client in curl, openssl and jq that makes none of the mistakes. It neither follows redirects nor retries.
set -eu
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cat >"$work/body"

# PKCS #8 is a fixed prefix, and then the key.
printf 'MC4CAQAwBQYDK2VwBCIEIA==' | openssl base64 -d -A >"$work/key"
jq -j '.d + "="' "$GTP_KEY" | tr _- /+ | openssl base64 -d -A >>"$work/key"

# The target is settled here, and curl is told to send exactly that.
address=$(printf '%s' "${GTP_URL%%#*}" | jq -Rj 'gsub("(?<c>[^!-~]|[\"<>\\\\^`{|}])"; .c | @uri)')
origin=$(expr "$address" : '\([a-z]*://[^/?]*\)')
target=${address#"$origin"}
target=/${target#/}
origin=${origin%:80}

covers='"@method" "@target-uri"'
printf '"@method": %s\n"@target-uri": %s\n' "$GTP_METHOD" "$origin$target" >"$work/base"
set --
if [ -s "$work/body" ]; then
  digest="sha-256=:$(openssl dgst -sha256 -binary "$work/body" | openssl base64 -A):"
  covers="$covers \"content-digest\""
  printf '"content-digest": %s\n' "$digest" >>"$work/base"
  set -- --data-binary "@$work/body" -H 'Content-Type: application/json' -H "Content-Digest: $digest"
fi
params="($covers);created=$(date +%s);keyid=$(jq .kid "$GTP_KEY")"
printf '"@signature-params": %s' "$params" >>"$work/base"
signature=$(openssl pkeyutl -sign -rawin -keyform DER -inkey "$work/key" -in "$work/base" | openssl base64 -A)

curl -sS -X "$GTP_METHOD" --request-target "$target" -H "Signature-Input: sig1=$params" -H "Signature: sig1=:$signature:" "$@" "$origin"
