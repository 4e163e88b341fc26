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
  | 'read-resources'
  | 'read-run'
  | 'read-schedules'
  | 'read-tick'
  | 'resign'
  | 'retry'
  | 'scan-runs'
  | 'scan-schedules'
  | 'sweep'
  | 'trigger';

const LIBRARY = [
  'prelude',
  'records',
  'ticket',
  'outbox',
  'history',
  'run',
  'line',
  'schedule',
  'attempt',
  'journal',
  'family',
  'fit',
  'resource',
  'debounce',
  'events',
  'receipt',
  'edits',
  'incident',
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
    `local FORMAT, DEFAULTS = '${FORMAT_VERSION}', cjson.decode('${JSON.stringify(DEFAULTS)}')`,
    ...LIBRARY.map((part) => readLua(`lib/${part}`)),
    `local function main()\n${readLua(name)}\nend`,
    'return reply(main())',
  ].join('\n');
}

function readLua(name: string): string {
  return readFileSync(createRequire(import.meta.url).resolve(`#lua/${name}.lua`), 'utf8');
}
