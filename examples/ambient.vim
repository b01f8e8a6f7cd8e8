" Makes Vim a provider of the Ambient Context Protocol: it reports its windows, its buffers and
" the visual selection to `ambient-context serve`, which does the rest. Needs Vim 9.0.
"
" Install:  put ambient-context on your PATH (or its path in g:ambient_command), copy this file
"           to ~/.vim/, and add `source ~/.vim/ambient.vim` to your vimrc.
" Use:      :AmbientOn starts sharing and :AmbientOff ends it. To share from the start, put
"           AmbientOn in your vimrc, below the source line.
" Try:      run `ambient-context read --delay 3`, switch to gvim and select something. For Vim
"           in a terminal, the app in front is the terminal: use --pid with :echo getpid().

if exists('g:loaded_ambient') || v:version < 900
  finish
endif
let g:loaded_ambient = 1

command! -bar AmbientOn call s:On()
command! -bar AmbientOff call s:Off()

" A selection is cut here, so that a huge one does not slow down each key.
let s:max_lines = 1000
let s:max_chars = 50000

let s:job = v:null
let s:documents = {}
let s:selections = 0
let s:selection = []

function! s:On() abort
  " serve has to be Vim's direct child, and the GUI forks as it starts.
  augroup ambient
    autocmd!
    autocmd VimEnter * call s:Start()
    autocmd GUIEnter * if v:vim_did_enter | call s:Start() | endif
    " Vim has done all that was typed, or that a callback did.
    autocmd SafeState,SafeStateAgain * call s:Report()
    " A selection may be over long before that: the command that ends it can be slow.
    autocmd ModeChanged * if !empty(s:selection) | call s:Report() | endif
  augroup END
  if v:vim_did_enter && s:job is v:null
    call s:Start()
  endif
endfunction

function! s:Off() abort
  augroup ambient
    autocmd!
  augroup END
  call s:Stop()
endfunction

function! s:Start() abort
  call s:Stop()
  let l:command = get(g:, 'ambient_command', 'ambient-context')
  if !executable(l:command)
    return s:Warn('cannot run ' . l:command . '; put it on your PATH, or set g:ambient_command')
  endif
  let s:sent = ''
  let s:job = job_start([l:command, 'serve', '--name', 'Vim', '--via', 'vim-plugin'], {
        \ 'noblock': 1, 'out_io': 'null', 'err_cb': {_, line -> s:Warn(line)}, 'exit_cb': function('s:Exited')})
  call s:Report()
endfunction

function! s:Stop() abort
  let [l:job, s:job, s:selection] = [s:job, v:null, []]
  if l:job isnot v:null && job_status(l:job) ==# 'run'
    call job_stop(l:job)
  endif
endfunction

function! s:Exited(job, status) abort
  if a:job is s:job
    let s:job = v:null
    call s:Off()
    " With status 1 or 2 it has said why.
    if a:status < 1
      call s:Warn('ambient-context serve has ended; :AmbientOn starts it again')
    endif
  endif
endfunction

function! s:Warn(message) abort
  echohl WarningMsg
  echomsg a:message
  echohl None
endfunction

function! s:Report() abort
  if s:job is v:null
    return
  endif
  let l:line = json_encode(s:State())
  if l:line !=# s:sent
    let s:sent = l:line
    " If serve has just ended, s:Exited() says so.
    silent! call ch_sendraw(s:job, s:Mended(l:line) . "\n")
  endif
endfunction

" json_encode() turns a stray byte into U+FFFD, but not a surrogate or an overlong or too high
" sequence. Read as Latin-1, each byte is a character that a pattern can find.
function! s:Mended(json) abort
  let l:bad = '\v\C%([\xc0\xc1\xf5-\xff]|%xe0[\x80-\x9f]|%xed[\xa0-\xbf]|%xf0[\x80-\x8f]|%xf4[\x90-\xbf])[\x80-\xbf]*'
  return iconv(substitute(iconv(a:json, 'latin1', &encoding), l:bad, '\\ufffd', 'g'), &encoding, 'latin1')
endfunction

" One line for serve (SPEC.md, C.4).
function! s:State() abort
  let l:selected = s:Selected()
  let l:children = []
  for l:window in getwininfo()
    let l:focused = l:window.winid == win_getid() ? v:true : v:false
    let l:document = s:Document(l:window.winid, l:window.bufnr)
    call extend(l:document, {'focused': l:focused, 'children': l:focused ? l:selected : []})
    call add(l:children, {'id': 'win-' . l:window.winid, 'role': 'Window', 'focused': l:focused,
          \ 'visible': l:window.tabnr == tabpagenr() ? v:true : v:false, 'children': [l:document]})
  endfor
  for l:hidden in filter(getbufinfo({'buflisted': 1, 'bufloaded': 1}), 'empty(v:val.windows)')
    call add(l:children, extend(s:Document(0, l:hidden.bufnr), {'visible': v:false}))
  endfor
  let l:display = {'title': s:Document(win_getid(), bufnr()).title}
  if !empty(l:selected)
    let [l:first, l:last] = l:selected[0].attributes.lines
    let l:display.detail = l:first == l:last ? 'line ' . l:first : 'lines ' . l:first . '-' . l:last
  endif
  return {'root': {'id': 'app', 'role': 'Application', 'title': 'Vim', 'children': l:children},
        \ 'display': l:display, 'sensitive': empty(&key) ? v:false : v:true}
endfunction

" A buffer as one window shows it. Its number is not id enough: an empty buffer's goes to the
" next file that is opened (R9.1).
function! s:Document(window, buffer) abort
  let l:path = empty(bufname(a:buffer)) ? '' : fnamemodify(bufname(a:buffer), ':p')
  let l:key = join([a:window, a:buffer, l:path])
  if !has_key(s:documents, l:key)
    let l:document = {'id': 'doc-' . (len(s:documents) + 1), 'role': 'Document'}
    let l:document.title = empty(l:path) ? '[No Name]' : matchstr(l:path, '[^/]*/\=$')
    if l:path =~# '^/' && getbufvar(a:buffer, '&buftype') =~# '^\%(help\)\=$'
      let l:bytes = map(range(len(l:path)), 'l:path[v:val]')
      let l:Escape = {_, byte -> byte =~# '^[0-9A-Za-z/._~-]$' ? byte : printf('%%%02X', char2nr(byte))}
      let l:document.url = 'file://' . join(map(l:bytes, l:Escape), '')
    endif
    let s:documents[l:key] = l:document
  endif
  let l:type = getbufvar(a:buffer, '&filetype')
  return extend({'subrole': empty(l:type) ? v:null : l:type}, s:documents[l:key])
endfunction

" The selection as a list of one element, or none. Each new passage gets a new id.
function! s:Selected() abort
  let l:shape = get({'v': 'chars', 's': 'chars', 'V': 'lines', 'S': 'lines', "\<C-V>": 'block', "\<C-S>": 'block'},
        \ mode(), '')
  if empty(l:shape)
    let s:selection = []
    return []
  endif
  let [l:from, l:to] = sort(['v', '.'], {a, b -> line(a) != line(b) ? line(a) - line(b) : col(a) - col(b)})
  " A closed fold is selected whole.
  let l:first = foldclosed(l:from) > 0 ? foldclosed(l:from) : line(l:from)
  let l:last = max([foldclosedend(l:to), line(l:to)])
  let l:Part = l:shape ==# 'block' ? function('s:Block', s:Edges(l:from, l:to))
        \ : l:shape ==# 'chars' ? function('s:Chars', [l:from, l:to]) : function('getline')

  let [l:parts, l:room] = [[], s:max_chars]
  while l:first + len(l:parts) <= l:last && len(l:parts) < s:max_lines && l:room >= 0
    " In a line, Vim keeps a NUL as a line feed.
    call add(l:parts, substitute(slice(l:Part(l:first + len(l:parts)), 0, l:room + 1), "\n", '^@', 'g'))
    let l:room -= strchars(l:parts[-1], 1)
  endwhile
  let l:cut = l:room < 0 || l:first + len(l:parts) <= l:last
  let l:text = join(l:parts, "\n") . (l:cut ? "\n[cut: the selection goes on]" : '')

  let l:passage = [win_getid(), bufnr(), getpos(l:from), getpos(l:to), l:first, l:last, l:text]
  let s:selections += l:passage !=# s:selection
  let s:selection = l:passage
  return [{'id': 'sel-' . s:selections, 'role': 'Text', 'selected': v:true,
        \ 'content': [{'type': 'text', 'text': l:text}], 'attributes': {'lines': [l:first, l:last]}}]
endfunction

" What a characterwise selection holds of a line.
function! s:Chars(from, to, line) abort
  let l:start = a:line == line(a:from) && foldclosed(a:line) < 0 ? charcol(a:from) - 1 : 0
  if a:line != line(a:to) || foldclosed(a:line) > 0
    return slice(getline(a:line), l:start)
  endif
  let l:exclusive = &selection ==# 'exclusive' && getpos(a:from) != getpos(a:to)
  return slice(getline(a:line), l:start, charcol(a:to) - l:exclusive)
endfunction

" A block's first and last screen columns. After $ it reaches the end of each line.
function! s:Edges(from, to) abort
  let [l:from, l:to] = [virtcol(a:from, 1), virtcol(a:to, 1)]
  let l:right = &selection ==# 'exclusive' && l:to[0] > l:from[1] ? l:to[0] - 1 : max([l:from[1], l:to[1]])
  return [min([l:from[0], l:to[0]]), winsaveview().curswant == v:maxcol ? v:maxcol : l:right]
endfunction

" What a block holds of a line. A wide character or tab that it covers in part counts whole.
function! s:Block(left, right, line) abort
  let l:text = getline(a:line)
  let l:Index = {column -> column < virtcol([a:line, '$'])
        \ ? charidx(l:text, virtcol2col(0, a:line, column) - 1) : len(l:text)}
  return slice(l:text, l:Index(a:left), l:Index(a:right) + 1)
endfunction
