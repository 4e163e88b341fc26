import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { CronledgerError } from '#core';
import { findServerBinary } from './binary.js';

// A subshell waits for the parent's end of a pipe to close, which even SIGKILL cannot prevent, and
// then ends the process group. SIGKILL follows because a server that cannot save ignores SIGTERM.
const TETHER = `
exec 3<&0
(
  trap '' TERM
  read -r _ <&3
  kill -TERM 0
  tries=0
  while [ $tries -lt 50 ] && kill -0 $$; do sleep 0.1; tries=$((tries + 1)); done
  kill -KILL 0
) >/dev/null 2>&1 &
exec "$@" 3<&- </dev/null
`;

/** A Redis server that cannot outlive this process. */
export class ServerProcess {
  /** Resolves with the server's last words when it has ended, for whatever reason. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #ready: Promise<void>;

  private constructor(folder: string, settings: Record<string, string>) {
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
    // In its own process group, so that Ctrl-C does not stop it while workers are still draining.
    const child = spawn('/bin/sh', ['-c', TETHER, 'sh', findServerBinary(), ...args], {
      cwd: folder,
      detached: true,
    });
    const log: string[] = [];
    this.#ready = new Promise((resolve) => {
      for (const input of [child.stdout, child.stderr]) {
        createInterface({ input }).on('line', (line) => {
          log.splice(0, log.push(line) - 3);
          if (/ready to accept connections/i.test(line)) resolve();
        });
      }
    });
    this.#child = child;
    this.ended = once(child, 'close').then(() => log.join('\n'));
  }

  static async start(folder: string, settings: Record<string, string>): Promise<ServerProcess> {
    const server = new ServerProcess(folder, settings);
    const lastWords = await Promise.race([server.#ready, server.ended]);
    if (typeof lastWords !== 'string') return server;
    throw new CronledgerError(
      'RedisUnavailable',
      `Redis did not start in ${folder}:\n${lastWords}`,
    );
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  async stop(): Promise<void> {
    this.#child.stdin?.destroy();
    await this.ended;
  }
}
