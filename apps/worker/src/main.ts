import { runProgram } from '#runtime';
import { workerCommand } from './command.js';

await runProgram(workerCommand());
