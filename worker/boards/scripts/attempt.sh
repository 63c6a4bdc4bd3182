#!/bin/sh
# Runs the payload in the working directory, and leaves what came of it in opgrid/result. The
# receipt is written last. A status other than 0 means that the case was not judged.
#
# With the argument "down" it runs nothing, and records that the case took the device down.
set -u

result=opgrid/result
# Whatever the case starts inherits this mark, which is how it is found again.
mark="$PWD/$$;"

fail() {
  echo "$*"
  exit 1
}

# Kills the processes whose mark begins with $1. head names each file before its content, and
# BusyBox's grep would not look past the first variable.
sweep() {
  head -c 131072 /proc/[0-9]*/environ 2>/dev/null | tr '\0' '\n' | grep -aE '^(==> /proc/|OPGRID_ATTEMPT=)' |
    while read -r line; do
      case $line in
        "==> /proc/"*) process=${line#*/proc/} ;;
        "OPGRID_ATTEMPT=$1"*) kill -9 "${process%%/*}" 2>/dev/null ;;
      esac
    done
}

# The limit is enforced here because a process outlives the link that started it.
run_case() {
  OPGRID_ATTEMPT=$mark sh -e opgrid/run </dev/null >"$result/log" 2>&1 &
  tool=$!
  (
    OPGRID_ATTEMPT=$mark sleep "$(cat opgrid/timeout)" && : >opgrid/late && kill -9 "$tool"
  ) </dev/null >/dev/null 2>&1 &
  watchdog=$!
  trap 'kill -9 "$watchdog" "$tool"; sweep "$mark"; exit 143' HUP INT TERM
  wait "$tool" 2>/dev/null
  status=$?
  kill -9 "$watchdog" 2>/dev/null
  wait "$watchdog" 2>/dev/null
  sweep "$mark"
  if [ -e opgrid/late ] && [ "$status" != 0 ]; then status=timeout; fi
}

shorten_log() {
  [ "$(wc -c <"$result/log")" -gt 1048576 ] || return 0
  { head -c 524288 "$result/log" && echo && tail -c 524288 "$result/log"; } >opgrid/log &&
    mv opgrid/log "$result/log"
}

print_receipt() {
  echo "# opgrid's receipt for one case"
  echo "parcel $(sha256sum <opgrid/sums | cut -c 1-64)"
  echo "device $(uname -n)"
  echo "boot $(cat /proc/sys/kernel/random/boot_id 2>/dev/null)"
  printf '%s\n' "$software" | sed 's/^/software /'
  echo "status $status"
  for file in output_*.bin; do
    [ -f "$file" ] || continue
    echo "output $(sha256sum <"$file" | cut -c 1-64) $file"
    mv "$file" "$result/" || return
    shape=${file%.bin}.type
    if [ -f "$shape" ]; then echo "type $file $(cat "$shape")"; fi
  done
  echo end
}

command -v sha256sum >/dev/null || fail "the device has no sha256sum"
sha256sum -c opgrid/sums >/dev/null 2>&1 || fail "the case's files were damaged on their way"
# An earlier case may still be running, if its link was lost.
sweep "${PWD%/*}/"
# shellcheck disable=SC3045 # Every shell has it, and a core file can fill a device.
ulimit -c 0 2>/dev/null

software=$(sh -e opgrid/versions </dev/null) || fail "the recipe's 'versions' command failed"
[ -n "$software" ] || fail "the recipe's 'versions' command printed nothing"
{ mkdir "$result" && true >"$result/log"; } || fail "cannot write in $PWD"

status=down
[ "${1-}" = down ] || run_case
{ shorten_log && print_receipt >"$result/receipt"; } || fail "cannot write in $PWD; is it full?"
