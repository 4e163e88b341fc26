// Checks the Lua: its layers, its lint, its format and its types. With --write, formats it first.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { layerFaults } from './lua-layers.js';

const ROOT = 'libs/redis/lua';

process.env.PATH += ':node_modules/.cache/programs/bin';

function run(program, ...args) {
  const { status, error, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  return status === 0
    ? []
    : [`${program}: ${error?.message ?? (stdout + stderr).replace(/.*\r/g, '')}`];
}

const files = new Map(
  readdirSync(ROOT, { recursive: true })
    .filter((path) => path.endsWith('.lua') && !path.startsWith('types/'))
    .map((path) => [path, readFileSync(join(ROOT, path), 'utf8')]),
);
const scratch = mkdtempSync(join(tmpdir(), 'check-lua-'));
const faults = [
  ...layerFaults(files),
  ...run('stylua', ...(process.argv.includes('--write') ? [] : ['--check']), ROOT),
  ...run('luacheck', '--quiet', '--no-color', ROOT),
  ...run('lua-language-server', `--check=${ROOT}`, `--logpath=${scratch}`, `--metapath=${scratch}`),
];
rmSync(scratch, { recursive: true });

console.log(faults.join('\n') || `${files.size} Lua files pass`);
process.exitCode = faults.length > 0 ? 1 : 0;
