# shellcheck shell=bash
# Sourced by the tests of examples/ambient.vim. They take `vim` or `nvim`, and type into it in tmux,
# with no window system. Needs tmux and jq.
source "$(dirname "$0")/support.sh"

editor=${1:?say vim or nvim}
cp examples/ambient.vim "$home"
printf '%s\n' 'set -g focus-events on' 'set -g escape-time 0' 'set -g default-terminal tmux-256color' \
  'set -g default-shell /bin/sh' >"$home/tmux.conf"
cat >"$home/vimrc" <<'END'
set nocompatible hidden noswapfile viminfo= shortmess+=aoOtTF cmdheight=4 ttimeout ttimeoutlen=10 shell=/bin/sh
filetype on
source ambient.vim
AmbientOn
autocmd VimEnter * call writefile([getpid()], 'pid')

" Opens a hidden buffer in the background. Once an answer has that buffer, it has all that came before.
function Mark(delay)
  let name = readfile($HOME . '/mark')[0]
  call timer_start(a:delay, {-> [bufload(bufadd(name)), setbufvar(bufadd(name), '&buflisted', 1)]})
endfunction
for map in ['noremap', 'noremap!', 'tnoremap']
  execute map '<F8> <Cmd>call Mark(0)<CR>'
  execute map '<F9> <Cmd>call Mark(1300)<CR>'
endfor
END

in_tmux() { inside tmux -S "$scratch/tmux" -f tmux.conf "$@"; }
start tmux -S "$scratch/tmux" -f tmux.conf -D
check 'tmux starts' test -S "$scratch/tmux" || finish

# start_editor ARGUMENT...
start_editor() {
  rm -f "$home/pid"
  in_tmux kill-session -t editor 2>/dev/null
  in_tmux new-session -d -s editor -x 100 -y 30 "$editor" -u vimrc "$@"
  check "$editor starts" test -s "$home/pid" || finish
  pid=$(<"$home/pid")
  started+=("$pid")
  settle
}

# Each argument is the name of a key in tmux, or else text.
keys() { in_tmux send-keys -t editor:.0 -- "$@"; }
ex() { keys "C-\\" C-n ":$1" Enter; }

# answers FILTER [ARGUMENT...]: the editor's answer passes this filter of jq.
answers() {
  inside ambient-context read --json --timeout 30000 --pid "$pid" >"$scratch/seen" 2>&1 &&
    jq -e --arg text "${2-}" "$filters $1" "$scratch/seen" >/dev/null
}
# shellcheck disable=SC2016 # $text is jq's.
filters='
  def elements: .root | recurse(.children[]?);
  def selection: [elements | select(.selected)][0];
  def cursor: [elements | select(.subrole == "cursor-line")][0];
  def document: [elements | select(.focused and .role == "Document")][0];
  def text: .content[0].text;
  def selected: (selection | text) == $text;
  def has_title: any(elements; .title == $text);
  def name_only: document.title == $text and document.attributes.withheld and .display.title == $text
    and .display.detail == "withheld: " + document.attributes.withheld
    and all(elements; .content == null and .attributes.lines_in_view == null);'
value() { answers true && jq -r "$filters $1" "$scratch/seen"; }

# Waits until the answer shows all that has been typed. `linger` waits 1.3 s longer, by the editor's own clock.
marks=0
settle() {
  marks=$((marks + 1))
  echo "mark-$marks" >"$home/mark"
  keys "${1:-F8}"
  soon answers has_title "mark-$marks" && return
  in_tmux capture-pane -p -t editor:.0 >>"$scratch/log"
  check "$editor answers" answers has_title "mark-$marks" || finish
}
linger() { settle F9; }

# expect WHAT FILTER [TEXT]: after all that has been typed, the answer passes the filter.
expect() {
  settle
  check "$1" answers "${@:2}"
}

# Opens a terminal buffer in a window above the file, and goes into it.
open_terminal() {
  if [[ $editor == nvim ]]; then
    ex "split | terminal $1"
    keys i
  else
    ex "terminal ++close $1"
  fi
}
