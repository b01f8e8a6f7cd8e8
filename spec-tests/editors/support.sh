# shellcheck shell=bash
# Sourced by each test of real programs: a scratch home, the programs in it, and checks that wait for a result.
# Run the tests from the repository's root, after `cargo build`.
set -uo pipefail

suite="${0##*/}${1:+ in $1}"
scratch=$(mktemp -d)
passed=0 failed=0 started=()

clean_up() {
  local pid
  for pid in "${started[@]}"; do
    # Ours have the scratch folder as their home, which tells them from a later owner of the pid.
    if grep -qzF "HOME=$scratch" "/proc/$pid/environ"; then kill "$pid" && kill -CONT "$pid"; fi
  done 2>/dev/null
  for pid in "${started[@]}"; do soon ended "$pid" || kill -9 "$pid"; done
  rm -rf "$scratch"
}
trap clean_up EXIT

# Tries a command until it succeeds, for 30 s at most.
soon() {
  local deadline=$((SECONDS + 30))
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.05
  done
}

# check WHAT COMMAND...: the command comes to succeed.
check() {
  : >"$scratch/seen"
  if soon "${@:2}"; then
    passed=$((passed + 1))
    echo "ok      $1"
  else
    failed=$((failed + 1))
    echo "FAILED  $1"
    head -c 2000 "$scratch/seen"
    return 1
  fi
}

finish() {
  ((failed == 0)) || tail -n 20 "$scratch/log"
  echo "$suite: $passed passed, $failed failed"
  exit $((failed > 0))
}

# Each program runs under "${session[@]}", and so sees nothing of the caller's desktop or home.
inside() { "${session[@]}" "$@"; }
start() {
  "${session[@]}" "$@" >>"$scratch/log" 2>&1 &
  started+=($!)
  disown
}
ended() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# gives STATUS TEXT COMMAND...: the command exits with that status, and TEXT is in its output.
gives() {
  inside "${@:3}" >"$scratch/seen" 2>&1
  [[ $? == "$1" && $(<"$scratch/seen") == *"$2"* ]]
}
reads() { gives 0 "$1" ambient-context read "${@:2}"; }
refuses() { gives 1 "$1" ambient-context read; }
no_descriptor() { gives 0 'No descriptors' ambient-context list; }

chmod 755 "$scratch"
install -D target/debug/ambient-context "$scratch/bin/ambient-context" || exit
chmod 755 "$scratch/bin"
touch "$scratch/log"

home=$scratch/home
mkdir -m 700 "$home"
session=(env -i -C "$home" "HOME=$home" "TMPDIR=$home" "PATH=$scratch/bin:$PATH" LANG=C.UTF-8)

# The rival is another app that reports use.
start_rival() {
  mkfifo "$home/rival"
  start sh -c 'ambient-context serve --name Rival <rival; exit'
  exec {rival}>"$home/rival"
}
rival_uses=0
use_rival() {
  rival_uses=$((rival_uses + 1))
  printf '{"root": {"id": "app", "role": "Application", "title": "Rival %d"}, "used": true}\n' $rival_uses >&"$rival"
  soon rival_is_last || check 'another app can be used' rival_is_last || finish
}
rival_is_last() { reads "Rival $rival_uses " --last; }
stop_rival() { exec {rival}>&-; }
