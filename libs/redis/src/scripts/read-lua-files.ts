import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, sep } from 'node:path';

/** The text of every Lua file in the checkout, by its path under `libs/redis/lua`. */
export function readLuaFiles(): Record<string, string> {
  const folder = join(createRequire(import.meta.url).resolve('#package.json'), '../libs/redis/lua');
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  return Object.fromEntries(
    paths
      .filter((path) => path.endsWith('.lua'))
      .map((path) => [path.replaceAll(sep, '/'), readFileSync(join(folder, path), 'utf8')]),
  );
}
