import { UsageError } from '@snug/runtime';
import { print } from '@snug/runtime/terminal';
import { answerFor } from '../completion/answer.ts';
import { SHELL_SCRIPTS } from '../completion/scripts.ts';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  arguments: 'bash|zsh|fish',
  details: `Add one line to the shell's start-up file:
  source <(snug completion bash)
  source <(snug completion zsh)
  snug completion fish | source
\`kubectl snug\` completes wherever kubectl itself does.`,
  flags: { answer: flag.bool(false, 'For those scripts: complete the words that follow --') },
  async run({ flags, positionals }) {
    const text = flags.answer
      ? await answerFor(positionals)
      : SHELL_SCRIPTS.get(positionals.join(' ').toLowerCase());
    if (text === undefined) throw new UsageError('Name a shell: bash, zsh or fish');
    print(text);
    return 0;
  },
});
