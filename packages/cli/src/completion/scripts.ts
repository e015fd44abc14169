// Each script asks Snug for the candidates, so that it never goes stale. The answer's last line is a directive.

const BASH = `_snug() {
  local line=\${COMP_LINE:0:COMP_POINT} words answer
  read -ra words <<< "$line"
  [[ $line == *' ' ]] && words+=('')
  COMPREPLY=()
  while IFS= read -r answer; do
    case $answer in
      :4) compopt +o default 2>/dev/null ;;
      :*) ;;
      *) COMPREPLY+=("$(printf %q "\${answer%%$'\\t'*}")") ;;
    esac
  done < <(snug completion --answer -- "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _snug snug kubectl-snug
`;

const ZSH = `#compdef snug kubectl-snug
_snug() {
  local -a answer candidates
  answer=("\${(@f)$(snug completion --answer -- "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  candidates=("\${(@)\${(@)answer[1,-2]//:/\\\\:}//$'\\t'/:}")
  compset -P '-*='
  if [[ $answer[-1] == :4 ]]; then _describe snug candidates; else _files; fi
}
if [[ $funcstack[1] == _snug ]]; then _snug "$@"; else compdef _snug snug kubectl-snug; fi
`;

const FISH = `function __snug_complete
  set -l token (commandline -ct)
  set -l words (commandline -opc)
  set -e words[1]
  set -l answer (snug completion --answer -- $words "$token" 2>/dev/null)
  set -l prefix (string match -r -- '^-[^=]*=' "$token")
  if test "$answer[-1]" != :4
    __fish_complete_path "$token"
    return
  end
  set -e answer[-1]
  for candidate in $answer
    printf '%s%s\\n' "$prefix" $candidate
  end
end
complete -c snug -c kubectl-snug -f -a '(__snug_complete)'
`;

export const SHELL_SCRIPTS = new Map([
  ['bash', BASH],
  ['zsh', ZSH],
  ['fish', FISH],
]);
