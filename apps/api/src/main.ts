import { runProgram } from '#runtime';
import { serveCommand } from './command.js';

await runProgram(serveCommand());
