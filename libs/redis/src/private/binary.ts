import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { CronledgerError } from '#core';

/** The path of `redis-server` or `valkey-server`. Throws with the command that installs one. */
export function findServerBinary(): string {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const found = ['redis-server', 'valkey-server']
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(isExecutable);
  if (found) return found;
  const install =
    process.platform === 'darwin' ? 'brew install redis' : 'sudo apt-get install redis-server';
  throw new CronledgerError(
    'RedisUnavailable',
    `neither redis-server nor valkey-server is installed; run "${install}", ` +
      `or name a running server with --redis URL`,
  );
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
