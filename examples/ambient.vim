" Makes Vim or Neovim a provider of the Ambient Context Protocol. It reports what you are looking
" at to `ambient-context serve`, which does the rest. Needs Vim 9.0 or Neovim 0.12.
"
" INSTALL
"   Put ambient-context on your PATH, or its path in g:ambient_command. Copy this file to ~/.vim/
"   and add these lines to your vimrc, or for Neovim to ~/.config/nvim/init.vim:
"       source ~/.vim/ambient.vim
"       AmbientOn
"   :AmbientOn starts sharing, and :AmbientOff ends it. To try it, select something, and run
"   `ambient-context read --last` in another terminal.
"
" WHAT IS SHARED
"   - The windows, and the paths and file types of the open buffers.
"   - The selection, up to 1,000 lines or 50,000 characters. It outlives Visual mode, and ends when
"     you move the cursor in a file, change the text or close the buffer.
"   - With no selection, the cursor's line: its number, its text and the column.
"   - The numbers of the first and last lines in view.
"   Nothing of a terminal buffer is shared. While you are in one, the file that you came from
"   keeps the focus, so an assistant can run in :terminal.
"
" SECRETS
"   A buffer that is likely to hold secrets is reported without its text. That is an encrypted buffer,
"   one that matches g:ambient_secret_files, g:ambient_secret_filetypes or g:ambient_secret_text, or
"   one that you compare with a secret file in diff mode.
"   The three lists are below. Set them before the source line, or change them at any time after it:
"       let g:ambient_secret_files += ['diary.md', '~/payroll/']
"   A buffer that has been secret stays so until you delete it, even under another name. To decide
"   for one buffer, `:let b:ambient_secret = 1` hides it and `:let b:ambient_secret = 0` shares it.
"   A diff, a quickfix list or any other buffer that is no file on disk may quote a secret. There, the
"   cursor's line or the whole selection is withheld if one of its lines:
"   - comes from a secret file,
"   - has an address with a password, or
"   - sets KEY=, TOKEN=, SECRET= or PASSWORD=, in capitals, to six or more characters.
"   A password in another form, or in an ordinary file, is not recognised.
"
" USE
"   `read --last` and the bridge pick the app that you used last. A key that moves, scrolls, selects,
"   yanks or edits in a file counts as use, and so does focus that stays on a file for a second.
"   Passing through, typing in a terminal buffer, timers and background jobs do not. Vim, unlike
"   Neovim, cannot tell a plugin's feedkeys() from your keys. tmux passes focus on only with
"   `set -g focus-events on`.

if exists('g:loaded_ambient')
  finish
elseif v:version < 900 && !has('nvim-0.12')
  echomsg 'ambient.vim needs Vim 9.0 or Neovim 0.12'
  finish
endif
let g:loaded_ambient = 1

" Each pattern is matched against the end of a file's path, and of the path that its symlinks lead
" to, in any letter case. * is any part of one name. A final / means all that is in that folder.
" The last two lines are for the temporary files of password managers, ansible-vault and sudoedit.
let g:ambient_secret_files = get(g:, 'ambient_secret_files', [
      \ '.env*', '*.env', '*.env.*', '.flaskenv', '.dev.vars', '*.tfvars', '*.tfvars.json', '*.tfstate',
      \ '.ssh/', '.gnupg/', 'id_rsa*', 'id_dsa*', 'id_ecdsa*', 'id_ed25519*', 'ssh_host_*_key', 'etc/wireguard/',
      \ '*.pem', '*.key', '*.p8', '*.p12', '*.pfx', '*.ppk', '*.jks', '*.keystore', '*.ovpn',
      \ '*.gpg', '*.pgp', '*.asc', '*.age', '*.enc', '*.kdbx', '.password-store/',
      \ '*credentials', '*credentials*.json', '*credentials.toml', '*credentials.yml', '*credentials.yaml',
      \ '*credentials.csv', '*accessKeys.csv', 'secrets.txt', 'secrets.py', 'secrets.*.yml', 'secrets.*.yaml',
      \ '*secret', '*secrets', '*secret*.json', '*secrets.toml', '*secret.yml', '*secrets.yml', '*secret.yaml',
      \ '*secrets.yaml', '.secrets/', 'run/secrets/', 'passwords', 'passwords.txt', '*token', 'token.json', 'auth.json',
      \ '*netrc', '.authinfo', '.pgpass', '.my.cnf', '.npmrc', '.pypirc', '.htpasswd', '.s3cfg', '.msmtprc',
      \ 'rclone.conf', 'kubeconfig', '.kube/config', '.docker/config.json', 'gh/hosts.yml', 'etc/*shadow*',
      \ '.aws/', '.azure/', '.config/gcloud/',
      \ 'dev/shm/', 'pass.*/', 'passage.*/', 'gopass-edit*/', 'lpass.*', 'ansible-local-*/',
      \ 'var/tmp/*'])
let g:ambient_secret_filetypes = get(g:, 'ambient_secret_filetypes', ['env', 'dotenv', 'netrc', 'authinfo', 'pem'])
" Exact text in a file of any name. It is looked for at the top of the file, and around the lines
" that would be shared. Each is written in two parts here, so that this script does not match.
let g:ambient_secret_text = get(g:, 'ambient_secret_text', ['PRIVATE KEY' . '---', 'PRIVATE KEY ' . '---',
      \ 'PRIVATE KEY BLOCK' . '---', 'PuTTY-User' . '-Key-File-', 'AGE-SECRET' . '-KEY-', "\nkind: " . "Secret\n"])

command! -bar AmbientOn call s:On()
command! -bar AmbientOff call s:Off()

let s:nvim = has('nvim')
let s:app = s:nvim ? 'Neovim' : 'Vim'
let s:max_lines = 1000
let s:max_chars = 50000
let s:max_cursor_line_chars = 2000
let s:use_line = '{"used":true}'

let s:job = v:null
let s:documents = {}
let s:selection_count = 0
let s:stay_timer = 0
let s:update_timer = 0
let s:listener = 0
let s:compiled_files = []

" Starting and stopping --------------------------------------------------------------------------

function! s:On() abort
  " serve has to be Vim's direct child, and the GUI forks as it starts.
  if !v:vim_did_enter
    augroup ambient
      autocmd!
      autocmd VimEnter * call s:Start()
    augroup END
  elseif s:job is v:null
    call s:Start()
  endif
endfunction

function! s:Off() abort
  augroup ambient
    autocmd!
  augroup END
  call timer_stop(s:stay_timer)
  let [l:job, s:job] = [s:job, v:null]
  if l:job is v:null
    return
  elseif s:nvim
    lua vim.on_key(nil, vim.api.nvim_create_namespace('ambient'))
    call jobstop(l:job)
  else
    call listener_remove(s:listener)
    if job_status(l:job) ==# 'run'
      call job_stop(l:job)
    endif
  endif
endfunction

function! s:Start() abort
  call s:Off()
  let l:program = get(g:, 'ambient_command', 'ambient-context')
  if !executable(l:program)
    return s:Warn('cannot run ' . l:program . '; put it on your PATH, or set g:ambient_command')
  endif
  let l:command = [l:program, 'serve', '--name', s:app, '--via', 'vim-plugin']
  if s:nvim
    let s:job = jobstart(l:command, {
          \ 'on_stderr': {job, lines, event -> s:Warn(trim(join(lines)))},
          \ 'on_exit': {job, status, event -> s:Exited(job, status)}})
  else
    let s:job = job_start(l:command, {'noblock': 1, 'out_io': 'null',
          \ 'err_cb': {channel, line -> s:Warn(line)}, 'exit_cb': function('s:Exited')})
  endif

  " What the user is doing.
  let s:position = s:Position()
  let s:place = s:position
  let s:selection = {}
  let s:visual_text = []
  let s:typed = !s:nvim
  let s:acted = v:false
  " What serve has been told, and has yet to be told.
  let s:sent = ''
  let s:layout = []
  let s:hidden = {}
  let s:glance = []
  let s:used = v:false

  call s:Listen()
  call s:Update(v:false)
endfunction

function! s:Exited(job, status) abort
  if a:job is s:job && v:exiting is v:null
    call s:Off()
    " With status 1 or 2 it has said why.
    if a:status != 1 && a:status != 2
      call s:Warn('ambient-context serve has ended; :AmbientOn starts it again')
    endif
  endif
endfunction

function! s:Warn(message) abort
  if !empty(a:message)
    echohl WarningMsg
    echomsg a:message
    echohl None
  endif
endfunction

function! s:Listen() abort
  augroup ambient
    " The editor has done all that was typed.
    autocmd SafeState * call s:Woke(s:typed)
    autocmd ModeChanged * call s:ModeChanged(v:event.old_mode[0], v:event.new_mode[0])
    autocmd TextYankPost * let s:acted = v:true
    autocmd WinLeave,BufLeave * call s:Leave()
    autocmd FocusGained * call s:Update(v:false) | call s:Arrive()
    autocmd FocusLost * call s:Leave() | call timer_stop(s:stay_timer)
    autocmd BufAdd,BufDelete,BufUnload,BufReadPost,BufFilePost,BufWinEnter,FileType,WinNew,WinClosed *
          \ call s:BufferChanged(expand('<abuf>'))
    autocmd BufWritePost * call s:Written()

    " A buffer is judged before it loses its name, and again when it is read anew.
    autocmd BufFilePre * call s:IsSecret(str2nr(expand('<abuf>')), 1, 1)
    autocmd BufReadPost * unlet! b:ambient_checked
    autocmd FileReadPre * if s:IsSecretFile(expand('<afile>')) | let b:ambient_secret = 1 | endif

    if s:nvim
      autocmd TermEnter * call s:Update(v:false)
    else
      " Vim does not say when a key is typed. It wakes as for a key after each of these events.
      autocmd CursorHold,CursorHoldI,FocusLost,VimResized,FileChangedShellPost * call s:NotAKey()
      autocmd BufUnload * if s:IsTerminal(str2nr(expand('<abuf>'))) | call s:NotAKey() | endif
      autocmd SafeStateAgain * call s:Woke(v:false)
      autocmd GUIEnter * call s:Start()
    endif
  augroup END

  if s:nvim
    call luaeval('vim.on_key(function(key, typed) if typed ~= "" then vim.fn[_A](key == typed) end end,'
          \ . ' vim.api.nvim_create_namespace("ambient"))', expand('<SID>') . 'Typed')
  elseif &term =~# '^\%(tmux\|screen\)' && empty(&t_fe)
    " Vim does not know that tmux reports focus (:help xterm-focus-event).
    let [&t_fe, &t_fd] = ["\e[?1004h", "\e[?1004l"]
    execute "set <FocusGained>=\e[I <FocusLost>=\e[O"
    call echoraw(&t_fe)
  endif
endfunction

" Following the user -----------------------------------------------------------------------------
"
" s:position is where the cursor was last seen, and s:place is the position in a file that is
" reported. s:typed says whether what happens may come from a key. s:acted says that a key did
" something that leaves the position as it was.

" A mapped key counts only by what it does, since it may lead out of the editor.
function! s:Typed(unmapped) abort
  let s:typed = v:true
  let s:acted = s:acted || a:unmapped
endfunction

function! s:NotAKey() abort
  let s:typed = v:false
  call s:UpdateIn(0)
endfunction

" A long selection is read only when the keys pause, so that it does not slow down each key.
function! s:Woke(typed) abort
  let l:waiting = !empty(timer_info(s:update_timer))
  if !has_key(s:shapes, mode()) || abs(line('v') - line('.')) < 30 || s:IsTerminal(bufnr())
    call s:Update(a:typed)
  elseif a:typed && (l:waiting || s:Position() !=# s:position)
    let s:typed = !s:nvim
    call timer_stop(s:stay_timer)
    call s:Send(s:use_line)
    call s:UpdateIn(50)
  elseif !l:waiting
    call s:Update(v:false)
  endif
endfunction

function! s:UpdateIn(milliseconds) abort
  call timer_stop(s:update_timer)
  let s:update_timer = timer_start(a:milliseconds, {-> s:Update(v:false)})
endfunction

function! s:Update(typed) abort
  if s:job is v:null
    return
  endif
  call timer_stop(s:update_timer)
  call s:Follow(a:typed)
  let [s:typed, s:acted] = [!s:nvim, v:false]
  " The editor wakes often in the background, and mostly finds all as it was.
  let l:buffer = s:place.buffer
  let l:glance = [s:position, s:Tick(l:buffer), s:HasKey(l:buffer), getbufvar(l:buffer, 'ambient_secret')]
  if a:typed || s:used || empty(s:layout) || l:glance !=# s:glance
    let s:glance = l:glance
    call s:Report()
  endif
endfunction

function! s:Position() abort
  return {'window': win_getid(), 'buffer': bufnr(), 'in_file': !s:IsTerminal(bufnr()), 'cursor': [line('.'), col('.')],
        \ 'view': [line('w0'), line('w$')], 'tick': b:changedtick, 'mode': mode()}
endfunction

" A prompt buffer is a terminal too: it is a conversation with a program.
function! s:IsTerminal(buffer) abort
  return index(['terminal', 'prompt'], getbufvar(a:buffer, '&buftype')) >= 0
endfunction

function! s:Follow(typed) abort
  let [l:before, s:position] = [s:position, s:Position()]
  if s:position.in_file && has_key(s:shapes, mode())
    let s:visual_text = [bufnr(), b:changedtick]
    call s:Select(mode(), 'v', '.')
  endif
  if !empty(s:selection) && !(bufloaded(s:selection.buffer) && s:selection.tick == s:Tick(s:selection.buffer))
    let s:selection = {}
  endif

  if a:typed && s:position.in_file
    if s:position.window != l:before.window || !l:before.in_file
      call s:Arrive()
    elseif s:position !=# l:before || s:acted
      call s:Use()
    endif
  endif

  let l:here = empty(s:selection) || s:selection.anchor[:1] == [win_getid(), bufnr()]
  if (s:position.in_file && l:here) || !s:place.in_file || !bufloaded(s:place.buffer)
    let s:place = s:position
  endif
endfunction

" Keys that come in one burst get no SafeState between them, so look before the cursor is gone.
function! s:Leave() abort
  if bufnr() == s:position.buffer && win_getid() == s:position.window
    call s:Follow(s:typed && empty(state('c')) && [line('.'), col('.')] != s:position.cursor)
  endif
endfunction

function! s:Arrive() abort
  call timer_stop(s:stay_timer)
  let s:stay_timer = timer_start(1000, {-> s:Stayed()})
endfunction

function! s:Stayed() abort
  if !s:IsTerminal(bufnr())
    call s:Use()
    call s:Update(v:false)
  endif
endfunction

function! s:Use() abort
  call timer_stop(s:stay_timer)
  let s:used = v:true
  if !empty(s:selection) && s:selection.anchor != s:Anchor()
    let s:selection = {}
  endif
endfunction

" The selection ----------------------------------------------------------------------------------

" s:selection is empty, or holds the passage as it was when selected. s:visual_text is the buffer and
" its count of changes when Visual mode was last seen.

" The Visual and Select modes.
let s:shapes = {'v': 'chars', 's': 'chars', 'V': 'lines', 'S': 'lines', "\<C-V>": 'block', "\<C-S>": 'block'}

" The selection lasts while the cursor stays where the selection left it.
function! s:Anchor() abort
  return [win_getid(), bufnr(), line('.'), col('.')]
endfunction

function! s:Tick(buffer) abort
  return getbufvar(a:buffer, 'changedtick')
endfunction

" Writing a changed buffer counts as one more change, though the text is the same.
function! s:Written() abort
  if !empty(s:selection) && s:selection.buffer == bufnr() && s:selection.tick + 1 == b:changedtick
    let s:selection.tick = b:changedtick
  endif
endfunction

" Takes the selection from its marks as Visual mode ends, unless an operator has changed the text.
function! s:ModeChanged(old, new) abort
  if s:IsTerminal(bufnr()) || !empty(state('c'))
    return
  elseif has_key(s:shapes, a:new)
    let s:visual_text = [bufnr(), b:changedtick]
  elseif has_key(s:shapes, a:old) && s:visual_text == [bufnr(), b:changedtick] && getcmdtype() !~# '[/?]'
    " A yank forgets a block's $, so the block is kept as it was seen.
    if get(s:selection, 'corners', []) !=# [visualmode(), bufnr(), b:changedtick, s:Corners("'<", "'>")]
      call s:Select(visualmode(), "'<", "'>")
    endif
    let s:selection.anchor = s:Anchor()
    let s:acted = v:true
  endif
endfunction

" The line, column and 'virtualedit' offset of two marks, the earlier one first.
function! s:Corners(one, other) abort
  let l:corners = [getpos(a:one)[1:], getpos(a:other)[1:]]
  return sort(l:corners, {a, b -> a[0] != b[0] ? a[0] - b[0] : a[1] - b[1]})
endfunction

function! s:Select(mode, one, other) abort
  let l:shape = s:shapes[a:mode]
  let [l:from, l:to] = s:Corners(a:one, a:other)
  " A closed fold is selected whole.
  let l:first = foldclosed(l:from[0]) > 0 ? foldclosed(l:from[0]) : l:from[0]
  let l:last = max([foldclosedend(l:to[0]), l:to[0]])
  let l:edges = l:shape ==# 'block' ? s:BlockEdges(l:from, l:to) : l:shape ==# 'chars' ? s:CharEdges(l:from, l:to) : []

  let l:passage = [bufnr(), b:changedtick, l:shape, l:first, l:last, l:edges]
  if l:passage != get(s:selection, 'passage', [])
    let s:selection_count += 1
    let s:selection = {'id': 'sel-' . s:selection_count, 'passage': l:passage, 'buffer': bufnr(), 'tick': b:changedtick,
          \ 'lines': [l:first, l:last], 'text': s:Text(l:shape, l:first, l:last, l:edges)}
  endif
  let s:selection.corners = [a:mode, bufnr(), b:changedtick, [l:from, l:to]]
  let s:selection.anchor = s:Anchor()
  let s:place = s:Position()
endfunction

" How many bytes of the first line come before the selection, and how many of the last before its end.
function! s:CharEdges(from, to) abort
  let l:exclusive = &selection ==# 'exclusive' && a:from != a:to
  let l:last_char = l:exclusive ? '' : strpart(getline(a:to[0]), a:to[1] - 1, 1, v:true)
  let l:start = foldclosed(a:from[0]) > 0 ? 0 : a:from[1] - 1
  let l:stop = foldclosed(a:to[0]) > 0 ? v:maxcol : a:to[1] - 1 + len(l:last_char)
  return [l:start, l:stop]
endfunction

" A block's first and last screen columns. After $ it reaches the end of each line.
function! s:BlockEdges(from, to) abort
  let [l:from, l:to] = [s:Columns(a:from), s:Columns(a:to)]
  let l:right = &selection ==# 'exclusive' && l:to[0] > l:from[1] ? l:to[0] - 1 : max([l:from[1], l:to[1]])
  return [min([l:from[0], l:to[0]]), winsaveview().curswant == v:maxcol ? v:maxcol : l:right]
endfunction

function! s:Columns(corner) abort
  let [l:line, l:byte, l:offset] = a:corner
  let l:columns = virtcol([l:line, l:byte], 1)
  return l:offset == 0 ? l:columns : [l:columns[0] + l:offset, l:columns[0] + l:offset]
endfunction

function! s:Text(shape, first, last, edges) abort
  let l:lines = getline(a:first, min([a:last, a:first + s:max_lines - 1]))
  let l:whole = a:last - a:first < s:max_lines
  if a:shape ==# 'block'
    call map(l:lines, {index, text -> s:BlockOfLine(text, a:first + index, a:edges[0], a:edges[1])})
  elseif a:shape ==# 'chars'
    if l:whole
      let l:lines[-1] = strpart(l:lines[-1], 0, a:edges[1])
    endif
    let l:lines[0] = strpart(l:lines[0], a:edges[0])
  endif
  let l:text = s:Joined(l:lines)
  let l:kept = len(l:text) > s:max_chars ? strcharpart(l:text, 0, s:max_chars) : l:text
  return l:whole && len(l:kept) == len(l:text) ? l:text : l:kept . "\n[cut: the selection goes on]"
endfunction

" What a block holds of a line. A wide character or tab that it covers in part counts whole.
function! s:BlockOfLine(text, line, left, right) abort
  let l:end = virtcol([a:line, '$'])
  let l:start = a:left < l:end ? charidx(a:text, virtcol2col(0, a:line, a:left) - 1) : len(a:text)
  let l:stop = a:right < l:end ? charidx(a:text, virtcol2col(0, a:line, a:right) - 1) + 1 : len(a:text)
  return slice(a:text, l:start, l:stop)
endfunction

" In a line, Vim keeps a NUL as a line feed.
function! s:Joined(lines) abort
  if stridx(join(a:lines, ''), "\n") >= 0
    call map(a:lines, {index, line -> substitute(line, "\n", '^@', 'g')})
  endif
  return join(a:lines, "\n")
endfunction

" Secrets ----------------------------------------------------------------------------------------

" Whether the buffer is secret, given the lines that would be shared. A yes for its own text is kept.
function! s:IsSecret(buffer, first, last) abort
  let l:variables = getbufvar(a:buffer, '')
  if !has_key(l:variables, 'ambient_secret') && s:LooksSecret(a:buffer, a:first, a:last)
    let l:variables.ambient_secret = 1
  endif
  if has_key(l:variables, 'ambient_secret')
    return !empty(l:variables.ambient_secret)
  endif
  return s:QuotesSecret(a:buffer, a:first, min([a:last, a:first + s:max_lines]))
endfunction

function! s:LooksSecret(buffer, first, last) abort
  " The gnupg plugin sets b:GPGEncrypted.
  if s:HasKey(a:buffer) || getbufvar(a:buffer, 'GPGEncrypted', 0) || s:IsComparedWithSecret(a:buffer)
    return v:true
  endif
  for l:type in split(getbufvar(a:buffer, '&filetype'), '\.')
    if index(g:ambient_secret_filetypes, l:type) >= 0
      return v:true
    endif
  endfor
  let l:check = [bufname(a:buffer), g:ambient_secret_files, g:ambient_secret_text]
  if l:check !=# getbufvar(a:buffer, 'ambient_checked', [])
    if s:IsSecretFile(bufname(a:buffer)) || s:HasSecretText(a:buffer, 1, 500)
      return v:true
    endif
    call setbufvar(a:buffer, 'ambient_checked', deepcopy(l:check))
  endif
  " Only the first and last lines of a private key say what it is.
  return s:HasSecretText(a:buffer, max([1, a:first - 200]), min([a:last, a:first + s:max_lines]) + 200)
endfunction

" Vim's own encryption, which Neovim lacks.
function! s:HasKey(buffer) abort
  return !empty(getbufvar(a:buffer, '&key'))
endfunction

function! s:IsComparedWithSecret(buffer) abort
  let l:compared = map(filter(range(1, winnr('$')), 'getwinvar(v:val, "&diff")'), 'winbufnr(v:val)')
  return index(l:compared, a:buffer) >= 0 && s:HasSecretBuffer(l:compared)
endfunction

" Goes by names and by what has been decided, since these buffers may not be loaded.
function! s:HasSecretBuffer(buffers) abort
  for l:buffer in a:buffers
    if getbufvar(l:buffer, 'ambient_secret', s:IsSecretFile(bufname(l:buffer)))
      return v:true
    endif
  endfor
  return v:false
endfunction

function! s:IsSecretFile(name) abort
  if empty(a:name) || empty(g:ambient_secret_files)
    return v:false
  endif
  if g:ambient_secret_files !=# s:compiled_files
    let s:compiled_files = copy(g:ambient_secret_files)
    " A colon comes before a name inside an archive. A backup or a compressed copy is as secret as its file.
    let s:files_regex = '\%#=1\c\V\[/:]\%(' . join(map(copy(s:compiled_files), 's:FileRegex(v:val)'), '\|') . '\)'
          \ . '\v%(\~|\.%(bak|old|orig|backup|gz))*$'
  endif
  let l:path = fnamemodify(a:name, ':p')
  return match([l:path, resolve(l:path)], s:files_regex) >= 0
endfunction

function! s:FileRegex(pattern) abort
  let l:pattern = trim(a:pattern =~# '^\~/' ? fnamemodify(a:pattern, ':p') : a:pattern, '/', 1)
  return join(split(escape(l:pattern, '\'), '\*', v:true), '\[^/]\*') . (l:pattern =~# '/$' ? '\.\*' : '')
endfunction

function! s:HasSecretText(buffer, first, last) abort
  let l:text = join(getbufline(a:buffer, a:first, a:last), "\n")
  for l:sign in g:ambient_secret_text
    if stridx(l:text, l:sign) >= 0
      return v:true
    endif
  endfor
  return v:false
endfunction

" Secrets that a buffer quotes -------------------------------------------------------------------

" \%#=1 picks the older engine for patterns, which is faster on these.
let s:colour = '\e\[[0-9;]*[mK]'
" API_KEY=value, unless the value is short, a variable, a command or a <placeholder>.
let s:secret_variable = '\%#=1\C\%(KEY\|TOKEN\|SECRET\w*\|PASS\%(WORD\|WD\)\=\)=["'']\=[^$=`<"'' ]\S\{5}'
" scheme://name:password@host
let s:password_in_address = '\%#=1://[^/:@ ]*:[^/@?$ ][^/@? ]*@'
" The first word of name:text, name-12-text or name|12|text. A quickfix list may put || before it.
let s:name_in_search = '\%#=1^\%(|| \)\=\zs[^ |:]\{-1,}\ze\%([|:]\|-\d\+-\)'
" The text after --- or +++. Colours and a graph of commits may come first.
let s:name_in_diff = '\%#=1^\%([|/\\* ]\|' . s:colour . '\)*\%(---\|+++\) "\=\zs[^\t\e"]*'
" How far above the selection a diff's header is looked for at first. Each key pays for these lines.
let s:diff_reach = 300

" Whether these lines quote a secret. A file on disk is taken to quote nothing, unless it is a diff.
function! s:QuotesSecret(buffer, first, last) abort
  if !s:IsDiff(a:buffer) && getftype(resolve(fnamemodify(bufname(a:buffer), ':p'))) ==# 'file'
    return v:false
  endif
  let l:lines = map(getbufline(a:buffer, a:first, a:last), 'substitute(v:val, s:colour, "", "g")')
  if match(l:lines, s:secret_variable) >= 0 || match(l:lines, s:password_in_address) >= 0
    return v:true
  endif
  for l:name in s:NamesInSearch(l:lines) + s:NamesInDiff(a:buffer, a:first, a:last, s:diff_reach)
    if s:IsSecretFile(l:name)
      return v:true
    endif
  endfor
  return s:HasSecretBuffer(s:Listed(a:buffer, a:first, a:last))
endfunction

" The files that these lines name, if they are the output of a search such as grep's.
function! s:NamesInSearch(lines) abort
  let l:names = []
  for l:word in uniq(s:Matches(a:lines, s:name_in_search))
    " A plain word, as in "token: expected", is a name only if there is such a file.
    let l:looks_like_path = l:word[0] ==# '.' || stridx(l:word, '/') >= 0
    if l:looks_like_path || !empty(getftype(l:word))
      call add(l:names, l:word)
    endif
  endfor
  return l:names
endfunction

function! s:IsDiff(buffer) abort
  return index(['diff', 'git', 'gitcommit'], getbufvar(a:buffer, '&filetype')) >= 0
endfunction

" The files that these lines of a diff may come from: those named since the "diff --git" line above them.
" If that is not within a:reach lines, only a buffer that is known to be a diff is searched further.
function! s:NamesInDiff(buffer, first, last, reach) abort
  let l:above = reverse(getbufline(a:buffer, max([1, a:first - a:reach]), a:first))
  let l:distance = match(l:above, '\Cdiff --git ')
  if l:distance >= 0
    let l:above = l:above[: l:distance]
  elseif a:reach < a:first && s:IsDiff(a:buffer)
    return s:NamesInDiff(a:buffer, a:first, a:last, 2 * a:reach)
  endif
  let l:names = s:Matches(l:above + getbufline(a:buffer, a:first + 1, a:last), s:name_in_diff)
  " Several words with no slash are a comment, in Lua or SQL.
  return filter(l:names, 'v:val !~# " " || v:val =~# "/"')
endfunction

" The buffers that these lines of a quickfix or location list lead to.
function! s:Listed(buffer, first, last) abort
  if getbufvar(a:buffer, '&buftype') !=# 'quickfix'
    return []
  endif
  let l:window = get(win_findbuf(a:buffer), 0)
  let l:List = win_gettype(l:window) ==# 'loclist' ? function('getloclist', [l:window]) : function('getqflist')
  let l:entries = flatten(map(range(a:first, a:last), {index, line -> l:List({'idx': line, 'items': 1}).items}))
  " An entry that names no file has the buffer 0.
  return filter(uniq(map(l:entries, 'v:val.bufnr')), 'v:val > 0')
endfunction

" The first match in each line that has one.
function! s:Matches(lines, pattern) abort
  let l:matches = []
  let l:index = match(a:lines, a:pattern)
  while l:index >= 0
    call add(l:matches, matchstr(a:lines[l:index], a:pattern))
    let l:index = match(a:lines, a:pattern, l:index + 1)
  endwhile
  return l:matches
endfunction

" The lines for serve (SPEC.md, appendix C) ------------------------------------------------------

function! s:Report() abort
  let l:line = s:State()
  if l:line !=# s:sent
    let s:sent = l:line
    call s:Send(l:line)
  endif
  if s:used
    let s:used = v:false
    call s:Send(s:use_line)
  endif
endfunction

" If serve has just ended, s:Exited() says so.
function! s:Send(line) abort
  silent! call call(s:nvim ? 'chansend' : 'ch_sendraw', [s:job, a:line . "\n"])
endfunction

" Elements are encoded one by one and then joined, because most keys change only one of them.
function! s:State() abort
  let l:buffer = s:place.buffer
  let l:layout = [s:place.window, l:buffer, bufname(l:buffer), tabpagenr(), winnr('$')]
  if l:layout !=# s:layout
    let s:layout = l:layout
    call s:ListDocuments()
  endif

  let l:display = {'title': s:focused.title}
  let [l:first, l:last] = empty(s:selection) ? [s:place.cursor[0], s:place.cursor[0]] : s:selection.lines
  if s:IsTerminal(l:buffer)
    call extend(s:focused, {'attributes': {'withheld': 'a terminal'}, 'children': []})
  elseif s:IsSecret(l:buffer, l:first, l:last)
    let l:why = 'likely to hold secrets; :let b:ambient_secret = 0 shares it'
    call extend(s:focused, {'attributes': {'withheld': l:why}, 'children': []})
  else
    let l:this = empty(s:selection) ? s:CursorLine() : s:Selected()
    call extend(s:focused, {'attributes': {'lines_in_view': s:place.view}, 'children': [l:this]})
    let l:display.detail = l:first == l:last ? 'line ' . l:first : 'lines ' . l:first . '-' . l:last
  endif
  if has_key(s:focused.attributes, 'withheld')
    let l:display.detail = 'withheld: ' . s:focused.attributes.withheld
  endif
  let s:children[s:focus_index] = s:Json(s:focus_top)
  let l:root = printf('{"id":"app","role":"Application","title":"%s","children":[%s]}', s:app, join(s:children, ','))
  let l:sensitive = s:HasKey(l:buffer) ? 'true' : 'false'
  " With "used", serve knows from the first line that this app reports use.
  return printf('{"root":%s,"display":%s,"sensitive":%s,"used":false}', l:root, s:Json(l:display), l:sensitive)
endfunction

function! s:Selected() abort
  return {'id': s:selection.id, 'role': 'Text', 'selected': v:true,
        \ 'content': [{'type': 'text', 'text': s:selection.text}], 'attributes': {'lines': s:selection.lines}}
endfunction

" Of a very long line, only the part around the cursor.
function! s:CursorLine() abort
  let [l:number, l:byte] = s:place.cursor
  let l:line = get(getbufline(s:place.buffer, l:number), 0, '')
  let l:before = strchars(strpart(l:line, 0, l:byte - 1))
  let l:start = max([0, l:before - s:max_cursor_line_chars / 2])
  let l:text = (l:start > 0 ? '[cut] ' : '') . strcharpart(l:line, l:start, s:max_cursor_line_chars)
        \ . (empty(strcharpart(l:line, l:start + s:max_cursor_line_chars, 1)) ? '' : ' [cut]')
  return {'id': s:focused.id . '-cursor', 'role': 'Text', 'subrole': 'cursor-line', 'focused': v:true,
        \ 'content': [{'type': 'text', 'text': s:Joined([l:text])}],
        \ 'attributes': {'line': l:number, 'column': l:before + 1}}
endfunction

" Sets s:children to the JSON of the windows and hidden buffers. s:focused is the document of s:place,
" and s:focus_top is the child of the root, at s:focus_index, that is or holds that document.
function! s:ListDocuments() abort
  let l:showing = win_findbuf(s:place.buffer)
  let l:focus = index(l:showing, s:place.window) >= 0 ? s:place.window : get(l:showing, 0)
  let s:focused = extend(s:Document(l:focus, s:place.buffer), {'focused': v:true})
  let s:focus_top = l:focus == 0 ? s:focused : extend(s:Window(l:focus, s:focused), {'focused': v:true})

  let l:windows = map(getwininfo(), 'v:val.winid')
  let l:shown = map(copy(l:windows), 'winbufnr(v:val)') + [s:place.buffer]
  let s:focus_index = index(l:windows, l:focus)
  let s:children = map(l:windows, {index, window -> s:Json(s:Window(window, s:Document(window, winbufnr(window))))})
  if l:focus == 0
    let s:focus_index = len(s:children)
    call add(s:children, '')
  endif
  let l:hidden = filter(range(1, bufnr('$')), 'buflisted(v:val) && bufloaded(v:val) && index(l:shown, v:val) < 0')
  let s:children += map(l:hidden, 'has_key(s:hidden, v:val) ? s:hidden[v:val] : s:Hidden(v:val)')

  if !s:nvim
    " Vim has no event for a change that a timer makes.
    call listener_remove(s:listener)
    let s:listener = s:place.in_file ? listener_add({-> s:UpdateIn(0)}, s:place.buffer) : 0
  endif
endfunction

function! s:Window(window, document) abort
  return {'id': 'win-' . a:window, 'role': 'Window', 'children': [a:document],
        \ 'visible': win_id2win(a:window) > 0 ? v:true : v:false}
endfunction

function! s:Hidden(buffer) abort
  let s:hidden[a:buffer] = s:Json(s:Document(0, a:buffer))
  return s:hidden[a:buffer]
endfunction

function! s:BufferChanged(buffer) abort
  if has_key(s:hidden, a:buffer)
    unlet s:hidden[a:buffer]
  endif
  let s:layout = []
  call s:UpdateIn(0)
endfunction

" A buffer as one window shows it, or as none does. Its number is not id enough: an empty buffer's
" goes to the next file that is opened (R9.1).
function! s:Document(window, buffer) abort
  let l:path = getbufinfo(a:buffer)[0].name
  let l:key = join([a:window, a:buffer, getbufvar(a:buffer, '&buftype'), l:path])
  if !has_key(s:documents, l:key)
    let s:documents[l:key] = s:NewDocument(a:window, a:buffer, l:path)
  endif
  let l:type = getbufvar(a:buffer, '&filetype')
  return extend({'subrole': empty(l:type) ? v:null : l:type}, s:documents[l:key])
endfunction

function! s:NewDocument(window, buffer, path) abort
  let l:document = {'id': 'doc-' . (len(s:documents) + 1), 'role': 'Document'}
  let l:name = empty(a:path) ? '[No Name]' : matchstr(a:path, '[^/]*/\=$')
  " A terminal's name is its command line, which may hold a password.
  let l:document.title = s:IsTerminal(a:buffer) ? '[Terminal]' : l:name
  if a:path =~# '^/' && getbufvar(a:buffer, '&buftype') =~# '^\%(help\)\=$'
    let l:bytes = map(range(len(a:path)), 'a:path[v:val]')
    let l:Escape = {index, byte -> byte =~# '^[0-9A-Za-z/._~-]$' ? byte : printf('%%%02X', char2nr(byte))}
    let l:document.url = 'file://' . join(map(l:bytes, l:Escape), '')
  endif
  if a:window == 0
    let l:document.visible = v:false
  endif
  return l:document
endfunction

" JSON in valid UTF-8. Vim's encoder converts from any other 'encoding', but both encoders let
" through some bytes that are not UTF-8, which serve would refuse.
function! s:Json(value) abort
  let l:json = s:nvim ? v:lua.vim.json.encode(a:value) : json_encode(a:value)
  return &encoding =~# '^u\%(tf\|cs\)' ? s:ValidUtf8(l:json) : l:json
endfunction

function! s:ValidUtf8(json) abort
  " Read as Latin-1, each byte is a character that a pattern can find.
  let l:bytes = iconv(a:json, 'latin1', 'utf-8')
  " Two quick tests: ASCII is valid, and so is text that comes back from GB18030, which has all of Unicode.
  if len(l:bytes) == len(a:json) || iconv(iconv(a:json, 'utf-8', 'gb18030'), 'gb18030', 'utf-8') ==# a:json
    return a:json
  endif
  let l:valid = '%([\xc2-\xdf]|%xe0[\xa0-\xbf]|%xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf]'
        \ . '|%(%xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|%xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf]'
  let l:Replace = {match -> empty(match[1]) ? '\ufffd' : match[1]}
  let l:bytes = substitute(l:bytes, '\v\C(%(' . l:valid . ')+)|[\x80-\xff][\x80-\xbf]*', l:Replace, 'g')
  return iconv(l:bytes, 'utf-8', 'latin1')
endfunction
