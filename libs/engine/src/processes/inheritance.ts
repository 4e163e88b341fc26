// What a handler's process takes from its worker, so that it can load whatever the worker can.
import type { ForkOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { formatNodeOptions, type NodeFlag, parseFlags, parseNodeOptions } from './node-flags.js';
import { currentFolder, startFolder } from './start-folder.js';

// The worker's debugging port is taken, what --env-file held is in the environment already,
// and the others would run something in place of the handlers.
const NOT_INHERITED =
  /^(-[epi]|-pe|--(inspect|debug|eval|print|interactive|input-type|entry-url|watch|env-file|(experimental-)?test)(-.+)?)$/;

let workersProgram: string | undefined;

/** The file that Node was started with. In a handler's process, that of its worker. */
export function mainProgram(): string {
  return workersProgram ?? process.argv[1] ?? '';
}

export function inheritedOptions(): Pick<ForkOptions, 'execArgv' | 'env' | 'cwd'> {
  const inherited = ({ name }: NodeFlag): boolean => !NOT_INHERITED.test(name);
  const nodeOptions = formatNodeOptions(parseNodeOptions().filter(inherited));
  return {
    execArgv: parseFlags(process.execArgv)
      .filter(inherited)
      .flatMap(({ words }) => words),
    cwd: startFolder(mainProgram()),
    env: {
      ...process.env,
      NODE_OPTIONS: nodeOptions || undefined,
      CRONLEDGER_WORKER: JSON.stringify({ folder: currentFolder(), program: mainProgram() }),
    },
  };
}

/** Called by a handler's process once its preloads have run, to move to where its worker now is. */
export function followWorker(): void {
  const { folder, program } = JSON.parse(process.env.CRONLEDGER_WORKER ?? '{}') as Partial<
    Record<string, string>
  >;
  delete process.env.CRONLEDGER_WORKER;
  workersProgram = program;
  if (folder && existsSync(folder)) process.chdir(folder);
}
