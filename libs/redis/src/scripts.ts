import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { DEFAULTS } from '#core';
import type { Client } from './clients.js';
import { FORMAT_VERSION } from './keys.js';

export type ScriptName =
  | 'admit'
  | 'alerts'
  | 'await'
  | 'backfill'
  | 'cancel'
  | 'change'
  | 'claim'
  | 'declare'
  | 'enqueue'
  | 'finish'
  | 'heartbeat'
  | 'limit-queues'
  | 'overview'
  | 'presence'
  | 'produce'
  | 'read-agenda'
  | 'read-events'
  | 'read-marks'
  | 'read-output'
  | 'read-owned'
  | 'read-queues'
  | 'read-referents'
  | 'read-run'
  | 'read-schedules'
  | 'read-tick'
  | 'resign'
  | 'retry'
  | 'scan-runs'
  | 'scan-schedules'
  | 'sweep'
  | 'trigger';

/** The files in `lua/lib`. Each fills the table of its name, the first time that a call needs it. */
const LIBRARY = [
  'Attempt',
  'Debounce',
  'Edits',
  'Events',
  'Expiry',
  'Family',
  'Fit',
  'History',
  'Incident',
  'Journal',
  'Line',
  'Outbox',
  'Receipt',
  'Records',
  'Referent',
  'Run',
  'Schedule',
  'Ticket',
  'Trail',
];

/** A list from a script. Lua has one empty table for lists and maps, and it arrives as `{}`. */
export type LuaList<Item> = Item[] | Record<string, never>;

export function listOf<Item>(list: LuaList<Item>): Item[] {
  return Array.isArray(list) ? list : [];
}

/** Runs a script by its hash; ioredis sends the source whenever the server does not have it. */
export function runScript(client: Client, name: ScriptName, args: string[]): Promise<string> {
  const command = `cronledger:${name}`;
  const commands = client as unknown as Record<string, (...args: string[]) => Promise<string>>;
  const defined = commands[command];
  if (defined) return defined.apply(client, args);
  client.defineCommand(command, { numberOfKeys: 1, lua: assemble(name) });
  return runScript(client, name, args);
}

/** Lua would take a null for a value, and its JSON reader refuses half a surrogate pair. */
export function encodeInput(input: object): string {
  // A replacer is several times slower, and is seldom needed.
  const json = JSON.stringify(input);
  if (!/null|\\ud/.test(json)) return json;
  return JSON.stringify(input, (_key, value: unknown) =>
    typeof value === 'string' ? value.toWellFormed() : (value ?? undefined),
  );
}

function assemble(name: ScriptName): string {
  return [
    `local FORMAT, DEFAULTS = '${FORMAT_VERSION}', ${toLua(DEFAULTS)}`,
    `local ${LIBRARY.join(', ')}`,
    readLua('prelude'),
    ...LIBRARY.map(
      (part) => `${part} = lazily(function()\n${readLua(`lib/${part.toLowerCase()}`)}end)`,
    ),
    `local function main()\n${readLua(name)}end`,
    'return reply(main())',
  ].join('\n');
}

function toLua(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([field, part]) => `${field}=${toLua(part)}`)
    .join()}}`;
}

function readLua(name: string): string {
  return readFileSync(createRequire(import.meta.url).resolve(`#lua/${name}.lua`), 'utf8');
}
