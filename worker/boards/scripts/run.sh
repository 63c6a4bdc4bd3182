#!/bin/sh
# Runs the cases that opgrid exported into this folder: sh run.sh
# Start it again after any interruption or reboot, and it goes on where it was. When it has
# finished, take results/ back and give the folder to 'opgrid import'.
# The next line ends in a comment so that it works even in a copy with Windows line ends.
case $(head -n 1 "$0" | tr -cd '\r') in ?*) echo "$0 has Windows line ends: copy the folder again, as binary files or in a zip" >&2; exit 2 ;; esac #
set -u

quit() {
  echo "$2" >&2
  exit "$1"
}

count_lines() {
  if [ -f "$1" ]; then wc -l <"$1"; else echo 0; fi
}

# attempt PAYLOAD DESTINATION [down] works on a copy, so that no case meets what another left.
attempt() {
  rm -rf work/case "$2"
  cp -R "$1" work/case && chmod -R u+rwx work/case || return 1
  (cd work/case && exec sh opgrid/attempt.sh "${3-}")
  outcome=$?
  # A signal here is the start of a shutdown, which the next start must hear of.
  [ "$outcome" -lt 128 ] || exit "$outcome"
  [ "$outcome" = 0 ] && mv work/case/opgrid/result "$2"
}

# Its numbers are checked on import.
control_runs() {
  attempt control "$1" && grep -qx 'status 0' "$1/receipt"
}

# A result appears whole or not at all, even if the power fails.
keep_result() {
  sync
  rm -rf "results/$1"
  mv work/result "results/$1" && sync
}

# Works out what became of an attempt that never finished.
explain_interruption() {
  [ -f "$notes.started" ] || return 0
  if [ -n "$boot" ] && [ "$(cat "$notes.started")" = "$boot" ]; then
    echo >>"$notes.stopped"
  else
    echo "  the device went down during this case"
    echo >>"$notes.down"
  fi
  rm "$notes.started"
}

# Returns whether the case now has a result.
settle() {
  notes=progress/$1
  explain_interruption
  if [ "$(count_lines "$notes.down")" -ge 2 ]; then
    echo "  that is twice, so it counts as a crash"
    attempt "cases/$1" work/result down && cp -R results/control work/result/ && keep_result "$1"
    return
  fi
  if [ "$(count_lines "$notes.stopped")" -ge 3 ]; then
    echo "  this script was killed three times during it; remove $notes.stopped to try again"
    return 1
  fi

  echo "$boot" >"$notes.started" && sync || return
  if ! attempt "cases/$1" work/result; then
    rm "$notes.started"
    return 1
  fi
  if ! control_runs work/result/control; then
    echo >>"$notes.down"
    rm "$notes.started"
    sync
    quit 3 "The device fails its control after this case. Reboot it, and start this again."
  fi
  keep_result "$1" && rm -f "$notes".*
}

cd "$(dirname "$0")" || exit 2
mkdir -p work progress results || quit 2 "Copy this folder to storage that can be written to."
boot=$(cat /proc/sys/kernel/random/boot_id 2>/dev/null)
notes=progress/none

if [ -f progress/owner ] && read -r owner its_boot <progress/owner &&
  [ "$its_boot" = "$boot" ] && kill -0 "$owner" 2>/dev/null; then
  quit 2 "It is running already, as process $owner."
fi
echo "$$ $boot" >progress/owner
trap 'rm -f progress/owner' EXIT
# Ctrl-C is not the case's fault.
trap 'rm -f "$notes.started"; exit 130' INT

if ! control_runs work/result; then
  cat work/result/log >&2 2>/dev/null
  quit 3 "The device fails its control, a small Conv. Mend or reboot it, and start this again."
fi
keep_result control || quit 3 "The results cannot be written."

set -- cases/*/
number=0
missing=0
for payload; do
  [ -d "$payload" ] || continue
  name=$(basename "$payload")
  number=$((number + 1))
  [ ! -f "results/$name/receipt" ] || continue
  echo "case $number of $#: $name"
  settle "$name" || missing=$((missing + 1))
done
rm -rf work
[ "$missing" = 0 ] || quit 3 "$missing of $number cases have no result; the lines above say why."
echo "All $number cases have run. Take results/ back to 'opgrid import'."
