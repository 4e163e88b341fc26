import type { Command } from 'commander';
import { storeCommand, type StoreFlags, tell } from '#runtime';
import { readJson } from '../json-flag.js';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';

interface SendFlags extends StoreFlags {
  data?: string;
  key?: string;
}

export function sendCommand(): Command {
  return storeCommand('send')
    .description("send a message to an unfinished run, for its handler's receive")
    .argument('<run>', 'its id')
    .argument('<name>', "the message's name")
    .option('--data <json>', "the message's data")
    .option('--key <key>', 'a repeat with this key sends nothing more to this run')
    .action(async (id: string, name: string, flags: SendFlags) => {
      const data = readJson(flags.data, '--data', 'data');
      const answer = await withLedger(flags, (ledger) =>
        ledger.runs.send(id, name, data, { key: flags.key }),
      );
      if (!answer.sent) tell('notice', 'this key has been used, so nothing more was sent');
      if (flags.json) printJson(answer);
      else if (answer.sent) print(`sent  ${name} to ${id}`);
    });
}
