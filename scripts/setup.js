// Makes a fresh clone ready for `npm start` and `npm test`: packages, a Redis server, a build.
// It runs before anything is installed, so it uses only what comes with Node.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';

const INSTALLED = 'node_modules/.package-lock.json';

// For the programs that Debian lacks.
const CONDA_PREFIX = resolve('node_modules/.cache/programs');
// Debian puts nginx in /usr/sbin, which only root has on its path.
process.env.PATH += `:${CONDA_PREFIX}/bin:/usr/sbin`;

// Those after the first are installed only when they are named as arguments.
const PROGRAMS = {
  'redis-server': { instead: 'valkey-server', apt: 'redis-server', brew: 'redis' },
  chromium: {
    instead: process.env.CHROMIUM ?? 'chromium-browser',
    apt: 'chromium',
    brew: 'chromium',
  },
  nginx: { apt: 'nginx', brew: 'nginx' },
  promtool: { apt: 'prometheus', brew: 'prometheus' },
  luacheck: { apt: 'lua-check', brew: 'luacheck' },
  'lua-language-server': { conda: 'lua-language-server=3.17', brew: 'lua-language-server' },
  stylua: { conda: 'stylua=2.5', brew: 'stylua' },
  faketime: { apt: 'faketime', brew: 'libfaketime' },
};

function say(message) {
  console.error(`setup: ${message}`);
}

function has(program) {
  return spawnSync('/bin/sh', ['-c', 'command -v "$0"', program]).status === 0;
}

function run(program, ...args) {
  return spawnSync(program, args, { stdio: ['inherit', 2, 2] }).status === 0;
}

function fail(message) {
  say(message);
  process.exit(1);
}

function installPackages() {
  const current =
    existsSync(INSTALLED) &&
    existsSync('node_modules/typescript') &&
    statSync(INSTALLED).mtimeMs >= statSync('package-lock.json').mtimeMs;
  if (current) return;
  say('installing packages with npm ci');
  if (!run('npm', 'ci', '--include=dev', '--ignore-scripts')) fail('npm ci failed');
}

function install(program) {
  const { instead = program, apt, conda, brew } = PROGRAMS[program];
  const installed = () => has(program) || has(instead);
  if (installed()) return;
  if (conda && has('micromamba')) {
    say(`no ${program} found; installing it from conda-forge with micromamba`);
    const verb = existsSync(CONDA_PREFIX) ? 'install' : 'create';
    run('micromamba', verb, '--yes', '--quiet', '-p', CONDA_PREFIX, '-c', 'conda-forge', conda);
  } else if (apt && has('apt-get')) {
    const sudo = process.getuid() === 0 ? [] : ['sudo'];
    const aptGet = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq'];
    say(`no ${program} found; installing ${apt} with ${[...sudo, 'apt-get'].join(' ')}`);
    run(...aptGet, 'update');
    run(...aptGet, 'install', '--yes', '--no-install-recommends', apt);
  } else if (has('brew')) {
    say(`no ${program} found; installing ${brew} with Homebrew`);
    run('brew', 'install', brew);
  }
  if (!installed())
    fail(`install ${[...new Set([program, instead])].join(' or ')}, and run this again`);
}

installPackages();
for (const program of ['redis-server', ...process.argv.slice(2)]) install(program);
say('building');
if (!run('npm', 'run', '--silent', 'build')) fail('the build failed');
