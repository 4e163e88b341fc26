import type { Client } from '../clients.js';
import type { Keys } from '../keys.js';
import { type Bundle, bundle } from './bundle.js';
import type { ScriptName } from './scripts.js';

/** See storage/call.lua. */
export interface Call {
  keys: Keys;
  input: string;
  now: number | undefined;
  partitions: number | undefined;
  version: number;
}

/** Both are JSON. The result is in a list, as JSON has no way to say nothing. */
export type RawReply = [envelope: string, result: string];

type Command = (...args: string[]) => Promise<RawReply>;

const bundles = new Map<ScriptName, Bundle>();

/** Runs a script by its hash; ioredis sends the source whenever the server does not have it. */
export async function runScript(client: Client, name: ScriptName, call: Call): Promise<RawReply> {
  const script = bundles.get(name) ?? bundle(`commands.${name}`);
  bundles.set(name, script);
  const command = `cronledger:${name}`;
  if (!(command in client)) client.defineCommand(command, { numberOfKeys: 2, lua: script.source });
  try {
    return await (Reflect.get(client, command) as Command).apply(client, argumentsOf(call));
  } catch (error) {
    if (error instanceof Error) error.message = script.locate(error.message);
    throw error;
  }
}

export function argumentsOf({ keys, input, now, partitions, version }: Call): string[] {
  const [time, count] = [String(now ?? ''), String(partitions ?? '')];
  return [keys.format, keys.absent, keys.base, time, input, count, String(version)];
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
