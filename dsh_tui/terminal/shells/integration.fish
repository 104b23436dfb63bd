# fish reads this after the user's own files. It adds OSC 133 marks and OSC 7, which fish 4 sends itself.
set --erase DSH_TUI_FISH

function __dsh_tui_prompt --on-event fish_prompt
    printf '\e]7;file://%s%s\a\e]133;A\a' $hostname (string escape --style=url -- $PWD)
end

function __dsh_tui_preexec --on-event fish_preexec
    printf '\e]133;C;cmdline_url=%s\a' (string escape --style=url -- $argv[1] | string sub --length 12000)
end

function __dsh_tui_postexec --on-event fish_postexec
    printf '\e]133;D;%s\a' $status
end
