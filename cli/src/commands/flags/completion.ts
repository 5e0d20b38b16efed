// Shell completion. Each script only asks `kopiur __complete`, so it never goes out of date.
import { Argument, type Command } from 'commander';
import type { Io } from '../../base/io.ts';
import { withExamples } from './options.ts';

const SCRIPTS = {
  bash: `_kopiur() {
  local IFS=$'\\n'
  COMPREPLY=($("$1" __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}"))
}
complete -o default -F _kopiur kopiur kubectl-kopiur
`,
  zsh: `_kopiur() {
  local -a found
  found=(\${(f)"$($words[1] __complete -- "\${(@)words[2,CURRENT]}")"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _kopiur kopiur kubectl-kopiur
`,
  fish: `complete -c kopiur -a '(kopiur __complete -- (commandline -opc)[2..] (commandline -ct | string collect -a))'
`,
};

export function addCompletion(program: Command, io: Io): void {
  const command = program
    .command('completion')
    .description('Print a completion script for a shell.')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => void io.stdout.write(SCRIPTS[shell]));
  withExamples(command, 'completion bash > ~/.local/share/bash-completion/completions/kopiur');
  program
    .command('__complete', { hidden: true })
    .argument('[word...]')
    .action((words: string[]) => {
      const typed = words.at(-1) ?? '';
      for (const word of candidates(program, words.slice(0, -1), typed).toSorted()) {
        if (word.startsWith(typed)) io.stdout.write(`${word}\n`);
      }
    });
}

function candidates(program: Command, before: string[], typed: string): readonly string[] {
  let [command, options, position] = [program, program.options, 0];
  for (let index = 0; index < before.length; index += 1) {
    const word = before[index] ?? '';
    const option = options.find(({ long, short }) => word === long || word === short);
    if (option?.required && ++index === before.length) return option.argChoices ?? [];
    if (word.startsWith('-')) continue;
    const inner = command.commands.find((each) => each.name() === word);
    if (inner) [command, options] = [inner, [...inner.options, ...options]];
    else position += 1;
  }
  if (typed.startsWith('-')) return [...options.flatMap(({ long }) => long ?? []), '--help'];
  const subcommands = command.createHelp().visibleCommands(command);
  return command.registeredArguments[position]?.argChoices ?? subcommands.map((each) => each.name());
}
