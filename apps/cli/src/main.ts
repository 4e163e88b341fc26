#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { runProgram } from '#runtime';
import { producerCommand } from '../../producer/src/command.js';
import { workerCommand } from '../../worker/src/command.js';
import { applyCommand } from './commands/apply.js';
import { nextCommand } from './commands/next.js';
import { previewCommand } from './commands/preview.js';
import { removeCommand } from './commands/remove.js';
import { runCommand } from './commands/run.js';
import { runsCommand } from './commands/runs.js';
import { schedulesCommand } from './commands/schedules.js';
import { validateCommand } from './commands/validate.js';

const { version } = createRequire(import.meta.url)('#package.json') as { version: string };

const program = new Command('cronledger')
  .description('A job queue with cron producers. Every tick gets exactly one recorded outcome.')
  .version(version);

for (const command of [
  runCommand,
  producerCommand,
  workerCommand,
  applyCommand,
  validateCommand,
  nextCommand,
  previewCommand,
  schedulesCommand,
  runsCommand,
  removeCommand,
]) {
  program.addCommand(command());
}

await runProgram(program);
