#!/bin/sh
# Runs `snug` with the container's arguments. Upstream has an image per role, so its manifests name no role:
# then it is read from the program's name, SNUG_ROLE, the pod's name or the pod's service account.
set -eu

# The last role in the name counts: a Helm release may be called anything.
role_in() {
  echo "$1" | tr 'A-Z' 'a-z' | grep -o -E 'recommender|updater|admission' | tail -n 1
}

# The subject of the token, whose middle part is unpadded base64url.
service_account() {
  token=/var/run/secrets/kubernetes.io/serviceaccount/token
  [ -r "$token" ] || return 0
  node -p 'JSON.parse(Buffer.from(fs.readFileSync(0, "utf8").split(".")[1], "base64url")).sub.split(":").pop()' <"$token"
}

role=$(role_in "${0##*/}")
if [ -z "$role" ]; then
  case "${1:-}" in
    [!-]* | -h | --help | --version) exec snug "$@" ;;
  esac
  role=$(role_in "${SNUG_ROLE:-${HOSTNAME:-}}")
fi
[ -n "$role" ] || role=$(role_in "$(service_account)")
if [ -z "$role" ]; then
  echo 'Cannot tell which role to run. Give recommender, updater or admission as the first argument, or as SNUG_ROLE.' >&2
  exit 2
fi
exec snug "$role" "$@"
