import type { Command } from 'commander';
import type { Step } from '#core';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { type Cell, clip, print, printJson, printTable } from '../output.js';
import { showSpan, showUtc } from '../times.js';

const HEADINGS = ['STEP', 'COMPLETION', 'KIND', 'STARTED', 'TOOK', 'DETAIL', 'RESULT', 'FROM RUN'];

export function stepsCommand(): Command {
  return storeCommand('steps')
    .description('list the steps that a run has stored, and the waits that it has begun')
    .argument('<run>', 'its id')
    .action(async (id: string, flags: StoreFlags) => {
      const steps = await withLedger(flags, (ledger) => ledger.runs.steps(id));
      const hasCompletions = steps.some(({ completion }) => completion > 0);
      const toRow = (step: Step): Cell[] => [
        step.name,
        hasCompletions ? String(step.completion) : '',
        step.kind,
        showUtc(step.startedAt),
        showSpan(step.startedAt, step.finishedAt) || { text: 'unfinished', colour: 'yellow' },
        detailOf(step),
        step.result === null ? '' : clip(JSON.stringify(step.result), 60),
        step.run === id ? '' : step.run,
      ];
      if (flags.json) printJson(steps);
      else if (steps.length === 0) print('no steps');
      else printTable(HEADINGS, steps.map(toRow));
    });
}

function detailOf({ finishedAt, wakeAt, messages, received, children }: Step): string {
  if (children)
    return `${children.count - children.unfinished} of ${children.count} ended, ${children.failed} without success`;
  if (received !== null) return `received ${received}`;
  if (messages && finishedAt !== null) return 'timed out';
  return [messages && `for ${messages.join(' or ')}`, wakeAt && `until ${showUtc(wakeAt)}`]
    .filter(Boolean)
    .join(', ');
}
