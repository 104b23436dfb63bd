# Makes the commit that the base branch is to move to, within the worktree, and returns to its branch.
# It runs in a terminal, as the person's hooks or signing may ask for something.
#
# Arguments: git, the way (merge, squash or rebase), the branch, the base's commit, and a folder that holds
# the files `message`, `title` and `pathspec`. It leaves `result` there, or `conflicts`.
git=$1 way=$2 branch=$3 base=$4 folder=$5
GPG_TTY=$(tty)
GIT_EDITOR=true
export GPG_TTY GIT_EDITOR
# Ctrl+C or a closed terminal ends the running git, and what follows tidies up.
trap : INT HUP TERM

commit_staged() {
  "$git" diff --cached --quiet || "$git" commit --quiet --file="$folder/message"
}

"$git" add --all --pathspec-from-file="$folder/pathspec" --pathspec-file-nul || exit
if "$git" rev-parse --quiet --verify MERGE_HEAD >/dev/null; then
  "$git" commit --quiet --no-edit || exit
fi
commit_staged || exit

tip=$("$git" rev-parse HEAD) || exit
"$git" checkout --quiet --no-overwrite-ignore --detach "$base" &&
  case $way in
  merge) "$git" merge --quiet --no-ff --commit --no-edit --file="$folder/title" "$tip" ;;
  squash) "$git" merge --quiet --ff --squash "$tip" && commit_staged ;;
  rebase) "$git" -c rebase.updateRefs=false rebase --quiet "$base" "$tip" ;;
  esac
code=$?

if [ $code = 0 ]; then
  "$git" rev-parse HEAD "$tip" >"$folder/result"
else
  "$git" diff -z --name-only --diff-filter=U >"$folder/conflicts"
  "$git" rebase --abort 2>/dev/null || "$git" reset --quiet --merge
fi
"$git" checkout --quiet --no-overwrite-ignore "$branch" -- || exit
exit $code
