import { type Command, CommanderError } from 'commander';
import { CronledgerError, InputError, messageOf } from '#core';
import { hidePasswords } from './masking.js';
import { printable, tell } from './terminal.js';

const FAILURE = 1;
const BAD_INPUT = 2;

/** Runs a command line to its end, and exits with the status that says how it went. */
export async function runProgram(program: Command): Promise<never> {
  for (const command of [program, ...program.commands]) {
    command.exitOverride().configureOutput({
      outputError: (text, write) =>
        write(hidePasswords(text).split('\n').map(printable).join('\n')),
    });
  }
  // The reader of a pipe, such as head, may leave before the output ends.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    process.exit(error.code === 'EPIPE' ? 0 : FAILURE);
  });

  const status = await program.parseAsync().then(() => 0, report);
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write('', resolve));
  }
  // Not left to an empty event loop, which a handler that ignored its signal could prevent.
  process.exit(status);
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : BAD_INPUT;
  const understood = error instanceof CronledgerError || 'syscall' in Object(error);
  tell('error', (understood ? undefined : (error as Error | undefined)?.stack) ?? messageOf(error));
  return error instanceof InputError ? BAD_INPUT : FAILURE;
}
