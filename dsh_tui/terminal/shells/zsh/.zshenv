# zsh reads this first, and the user's own files after it. It adds OSC 133 marks and OSC 7.
if (( ${+DSH_TUI_ZDOTDIR} )); then
  ZDOTDIR=$DSH_TUI_ZDOTDIR
  unset DSH_TUI_ZDOTDIR
else
  unset ZDOTDIR
fi
[[ -r ${ZDOTDIR-$HOME}/.zshenv ]] && source "${ZDOTDIR-$HOME}/.zshenv"

__dsh_tui_precmd() {
  local code=$?
  emulate -L zsh
  local place=${PWD//\%/%25}
  printf '\e]133;D;%s\a\e]7;file://%s%s\a\e]133;A\a' $code "$HOST" "${place//[[:cntrl:]]/}" >$TTY
  # Last, so that what other hooks print is not taken for the command's output.
  preexec_functions=(${preexec_functions:#__dsh_tui_preexec} __dsh_tui_preexec)
  if [[ -o zle ]] && (( ! ${+__dsh_tui_hooked} )); then
    typeset -g __dsh_tui_hooked=1
    autoload -Uz add-zle-hook-widget && add-zle-hook-widget line-init __dsh_tui_line_init
  fi
}

__dsh_tui_line_init() {
  [[ $CONTEXT != start ]] || printf '\e]133;B\a' >$TTY
}

__dsh_tui_preexec() {
  emulate -L zsh
  local line=${${${${1[1,4000]}//\%/%25}//;/%3B}//$'\n'/%0A}
  printf '\e]133;C;cmdline_url=%s\a' "${line//[[:cntrl:]]/ }" >$TTY
}

precmd_functions=(__dsh_tui_precmd $precmd_functions)
