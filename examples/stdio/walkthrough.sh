#!/bin/sh
# Sends six requests to `flowgate stdio`, and prints each with its answer. The log goes to standard error.
#
#   sh examples/stdio/walkthrough.sh            from a checkout
#   sh examples/stdio/walkthrough.sh flowgate   with the binary
set -eu

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
[ $# -gt 0 ] || set -- deno task --quiet --config "$here/../../deno.json" flowgate

id=0
while IFS='|' read -r title method params; do
  id=$((id + 1))
  request="{\"jsonrpc\":\"2.0\",\"id\":$id,\"method\":\"$method\",\"params\":$params}"
  printf '%s. %s\n> %s\n' "$id" "$title" "$request"
  # No handshake is needed. At the end of its input, flowgate answers and exits.
  answer=$(printf '%s\n' "$request" | "$@" stdio --config "$here/flowgate.yaml")
  printf '< %s\n\n' "$answer"
done <<'CASES'
The list|tools/list|{}
A good read|tools/call|{"name":"read_file","arguments":{"path":"hello.txt"}}
A path escape|tools/call|{"name":"read_file","arguments":{"path":"../flowgate.yaml"}}
A tool outside the allowlist|tools/call|{"name":"echo_tool","arguments":{"message":"hi"}}
A missing argument|tools/call|{"name":"read_file","arguments":{}}
An unknown method|tools/destroy|{}
CASES
