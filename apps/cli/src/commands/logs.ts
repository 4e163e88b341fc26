import type { Command } from 'commander';
import type { LogLine } from '#core';
import { paint, storeCommand, type StoreFlags, tell } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';

interface LogsFlags extends StoreFlags {
  follow?: boolean;
}

export function logsCommand(): Command {
  return storeCommand('logs', 'print JSON; with --follow, one object a line')
    .description("print the output of a run's attempts")
    .argument('<run>', 'its id')
    .option('-f, --follow', 'go on until the run has ended')
    .action(logs);
}

async function logs(id: string, flags: LogsFlags): Promise<void> {
  const { follow, json } = flags;
  const all: LogLine[] = [];
  let show = textPrinter();
  if (json)
    show = follow
      ? (line): void => print(JSON.stringify(line))
      : (line): void => void all.push(line);

  await withLedger(flags, async (ledger) => {
    for await (const line of ledger.runs.logs(id, { follow, plain: !json })) show(line);
    if (json) return;
    for (const { attempt, cause, error } of (await ledger.runs.get(id))?.attemptHistory ?? []) {
      if (cause && cause !== 'Suspended')
        tell('notice', `attempt ${attempt} ended with ${cause}${error ? `: ${error}` : ''}`);
    }
  });
  if (json && !follow) printJson(all);
}

/** Standard output gets the lines alone. What is said about them goes to standard error. */
function textPrinter(): (line: LogLine) => void {
  const lastLines = new Map<number, number>();
  let current = 1;
  const remark = (text: string): boolean =>
    process.stderr.write(`${paint(process.stderr, 'dim', `--- ${text}`)}\n`);

  return ({ attempt, line, text }) => {
    if (attempt !== current) remark(`attempt ${attempt}`);
    if (line !== (lastLines.get(attempt) ?? 0) + 1)
      remark('lines dropped: only the end of the output is kept');
    current = attempt;
    lastLines.set(attempt, line);
    process.stdout.write(`${text}\n`);
  };
}
