import { Command } from 'commander';
import { printJson } from '../output.js';

export function schemaCommand(): Command {
  return new Command('schema')
    .description("print the native file's JSON Schema, for editors")
    .option('--json', 'it is always JSON')
    .action(async () => {
      const { jsonSchema } = await import('#formats');
      printJson(jsonSchema());
    });
}
