import { runProgram } from '#runtime';
import { producerCommand } from './command.js';

await runProgram(producerCommand());
