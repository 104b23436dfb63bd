# bash reads this in place of ~/.bashrc. It adds OSC 133 marks and OSC 7, and takes no DEBUG trap.
if [[ -n ${DSH_TUI_LOGIN-} ]]; then
  unset DSH_TUI_LOGIN
  [[ -r /etc/profile ]] && source /etc/profile
  for __dsh_tui_file in ~/.bash_profile ~/.bash_login ~/.profile; do
    [[ -r $__dsh_tui_file ]] && { source "$__dsh_tui_file"; break; }
  done
  unset __dsh_tui_file
elif [[ -r ~/.bashrc ]]; then
  source ~/.bashrc
fi

__dsh_tui_first() {
  local status=$? path=${PWD//%/%25}
  builtin printf '\e]133;D;%s\a\e]7;file://%s%s\a' "$status" "$HOSTNAME" "${path//[[:cntrl:]]/}"
  return "$status"
}

# Last, as a prompt framework may write the prompts anew each time.
__dsh_tui_last() {
  local status=$?
  [[ $PS1 == *'133;B'* ]] || PS1='\[\e]133;A\a\]'$PS1'\[\e]133;B\a\]'
  [[ ${PS0-} == *'133;C'* ]] || PS0=${PS0-}'\e]133;C\a'
  return "$status"
}

# PS0 came with 4.4, and a PROMPT_COMMAND that is an array with 5.1.
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)) && [[ $(declare -p PROMPT_COMMAND 2>/dev/null) == 'declare -a'* ]]; then
    PROMPT_COMMAND=(__dsh_tui_first "${PROMPT_COMMAND[@]}" __dsh_tui_last)
  else
    PROMPT_COMMAND=__dsh_tui_first$'\n'${PROMPT_COMMAND-}$'\n'__dsh_tui_last
    # A shell started from this one has neither function.
    export -n PROMPT_COMMAND
  fi
fi
