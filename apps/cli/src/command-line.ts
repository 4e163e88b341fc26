import { createRequire } from 'node:module';
import { Command } from 'commander';
import { runProgram } from '#runtime';
import { serveCommand } from '../../api/src/command.js';
import { producerCommand } from '../../producer/src/command.js';
import { workerCommand } from '../../worker/src/command.js';
import { applyCommand, planCommand } from './commands/apply.js';
import { backfillCommand } from './commands/backfill.js';
import { cancelCommand } from './commands/cancel.js';
import { convertCommand } from './commands/convert.js';
import { doctorCommand } from './commands/doctor.js';
import { enqueueCommand } from './commands/enqueue.js';
import { editsCommand, explainCommand } from './commands/explain.js';
import { failuresCommand } from './commands/failures.js';
import { graphCommand } from './commands/graph.js';
import { groupCommand, groupsCommand } from './commands/group.js';
import { importBullMqCommand } from './commands/import-bullmq.js';
import { logsCommand } from './commands/logs.js';
import {
  pauseCommand,
  postponeCommand,
  resumeCommand,
  skipCommand,
  unskipCommand,
} from './commands/moves.js';
import { nextCommand } from './commands/next.js';
import { previewCommand } from './commands/preview.js';
import { queueCommand, queuesCommand } from './commands/queue.js';
import { removeCommand } from './commands/remove.js';
import { retryCommand } from './commands/retry.js';
import { runCommand } from './commands/run.js';
import { runsCommand } from './commands/runs.js';
import { schedulesCommand } from './commands/schedules.js';
import { schemaCommand } from './commands/schema.js';
import { sendCommand } from './commands/send.js';
import { statsCommand } from './commands/stats.js';
import { stepsCommand } from './commands/steps.js';
import { triggerCommand } from './commands/trigger.js';
import { validateCommand } from './commands/validate.js';
import { windowCommand } from './commands/window.js';

const { version } = createRequire(import.meta.url)('#package.json') as { version: string };

const program = new Command('cronledger')
  .description('A job queue with cron producers. Every tick gets exactly one recorded outcome.')
  .version(version);

for (const command of [
  runCommand,
  producerCommand,
  workerCommand,
  serveCommand,
  applyCommand,
  planCommand,
  validateCommand,
  convertCommand,
  importBullMqCommand,
  schemaCommand,
  nextCommand,
  previewCommand,
  schedulesCommand,
  graphCommand,
  runsCommand,
  statsCommand,
  failuresCommand,
  logsCommand,
  stepsCommand,
  explainCommand,
  editsCommand,
  doctorCommand,
  enqueueCommand,
  sendCommand,
  triggerCommand,
  cancelCommand,
  retryCommand,
  pauseCommand,
  resumeCommand,
  skipCommand,
  unskipCommand,
  postponeCommand,
  backfillCommand,
  removeCommand,
  windowCommand,
  queuesCommand,
  queueCommand,
  groupsCommand,
  groupCommand,
]) {
  program.addCommand(command());
}

// Not awaited here, as the bundle of this file is CommonJS.
export const exited = runProgram(program);
