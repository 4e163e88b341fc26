// Makes a fresh clone ready for `npm start` and `npm test`: packages, a Redis server, a build.
// It runs before anything is installed, so it uses only what comes with Node.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';

const INSTALLED = 'node_modules/.package-lock.json';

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

function installRedis() {
  const installed = () => has('redis-server') || has('valkey-server');
  if (installed()) return;
  if (has('apt-get')) {
    const sudo = process.getuid() === 0 ? [] : ['sudo'];
    const apt = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq'];
    say(`no Redis server found; installing redis-server with ${[...sudo, 'apt-get'].join(' ')}`);
    run(...apt, 'update');
    run(...apt, 'install', '--yes', '--no-install-recommends', 'redis-server');
  } else if (has('brew')) {
    say('no Redis server found; installing redis with Homebrew');
    run('brew', 'install', 'redis');
  }
  if (!installed()) fail('install redis-server or valkey-server, and run this again');
}

installPackages();
installRedis();
say('building');
if (!run('npm', 'run', '--silent', 'build')) fail('the build failed');
