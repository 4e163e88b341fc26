import { Command } from 'commander';
import { jsonSchema } from '#formats';
import { printJson } from '../output.js';

export function schemaCommand(): Command {
  return new Command('schema')
    .description("print the native file's JSON Schema, for editors")
    .option('--json', 'it is always JSON')
    .action(() => printJson(jsonSchema()));
}
