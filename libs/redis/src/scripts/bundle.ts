import { DEFAULTS } from '#core';
import { FORMAT_VERSION } from '../keys.js';
import { LUA_FILES } from './lua-files.js';

/** A script as Redis takes it: one chunk, with every file that it requires. */
export interface Bundle {
  source: string;
  /** Rewrites the line numbers in an error from Redis as files and their own lines. */
  locate: (message: string) => string;
}

const REQUIRE = /\brequire\('([\w.-]+)'\)(\()?/g;

const COMMENT_OR_INDENT = /^ *(--.*)?/;

const CONSTANTS = `return ${toLua({ FORMAT_VERSION, DEFAULTS })}`;

/**
 * Redis has no `require`, so each file becomes a function that is called once, after those it needs.
 * Every call of a script pays for that. So a command's last `require` may be called at once, as in
 * `require('a')(input)`, and what only that one needs is then loaded when it is reached.
 */
export function bundle(entry: string, entrySource = readModule(entry)): Bundle {
  const files: { path: string; firstLine: number }[] = [];
  const variables = new Map<string, string>();
  const lines: string[] = [];

  const need = (name: string): string => variables.get(name) ?? add(name, readModule(name));
  const needLater = (name: string): string => {
    lines.push('local function load_rest()');
    lines.push(`return ${need(name)}`, 'end');
    return 'load_rest()';
  };
  const add = (name: string, source: string): string => {
    const body = source.replace(REQUIRE, (_, other: string, called?: string) =>
      called ? `${needLater(other)}(` : need(other),
    );
    const variable = name.replace(/\W/g, '_');
    variables.set(name, variable);
    lines.push(`local ${variable} = (function()`);
    files.push({ path: pathOf(name), firstLine: lines.length + 1 });
    // Redis counts each script's text against maxmemory. Every line stays, for errors to be located.
    lines.push(...body.split('\n').map((line) => line.replace(COMMENT_OR_INDENT, '')), 'end)()');
    return variable;
  };
  lines.push(`return ${add(entry, entrySource)}`);

  const placeOf = (line: number): string => {
    const { path = entry, firstLine = 1 } = files.findLast((one) => one.firstLine <= line) ?? {};
    return `${path}:${line - firstLine + 1}`;
  };
  return {
    source: lines.join('\n'),
    locate: (message) =>
      message.replace(/@?user_script: ?(\d+)/g, (_, line: string) => placeOf(Number(line))),
  };
}

function pathOf(name: string): string {
  return `${name.replaceAll('.', '/')}.lua`;
}

function readModule(name: string): string {
  if (name === 'constants') return CONSTANTS;
  const source = LUA_FILES[pathOf(name)];
  if (source === undefined) throw new Error(`there is no ${pathOf(name)}`);
  return source;
}

function toLua(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([field, part]) => `${field}=${toLua(part)}`)
    .join()}}`;
}
