import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CronledgerError, SECOND } from '#core';
import { trimUnfinishedWrite } from './append-only-file.js';
import { ServerProcess } from './server.js';

/** The way to a data folder's Redis. */
export interface PrivateRedis {
  socket: string;
  /** Set when this process started the server. */
  server?: ServerProcess;
  /** The size of an unfinished write that was removed from its file first. */
  trimmedBytes?: number;
  close: () => Promise<void>;
}

const SOCKET = 'redis.sock';

const SETTINGS = {
  port: '0',
  unixsocket: SOCKET,
  unixsocketperm: '700',
  appendonly: 'yes',
  appendfsync: 'always',
  save: '',
};

// The system's limit is 104 bytes on macOS and 108 on Linux.
const MAX_SOCKET_PATH = 100;

// How long the server of a killed process may take to notice and stop.
const SHUTDOWN_WAIT_MS = 3 * SECOND;

/**
 * The folder in which `run` keeps a private Redis. Two servers on one folder would corrupt it, so
 * a server starts only under the folder's lock, and only when its socket does not answer. The
 * socket stays open until the server has written its last byte.
 */
export class DataDir {
  readonly path: string;
  readonly #folder: string;

  constructor(path: string) {
    this.path = resolve(path);
    this.#folder = join(this.path, 'redis');
  }

  get exists(): boolean {
    return existsSync(this.#folder);
  }

  /** Starts the server for as long as this process lives. Refuses if another process has. */
  async host(): Promise<PrivateRedis> {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const route = this.follow();
    const unlock = await this.#lock();
    try {
      for (let waited = 0; await answers(route.socket); waited += 100) {
        if (waited >= SHUTDOWN_WAIT_MS) throw this.#inUse();
        await sleep(100);
      }
      return await this.#start(route);
    } finally {
      await unlock();
    }
  }

  /** For one command: uses the running server, or starts one and keeps others out until done. */
  async visit(): Promise<PrivateRedis> {
    const route = this.follow();
    const unlock = await this.#lock();
    let started: PrivateRedis | undefined;
    try {
      if (await answers(route.socket)) return route;
      const { close } = (started = await this.#start(route));
      return { ...started, close: () => close().finally(unlock) };
    } finally {
      if (!started) await unlock();
    }
  }

  /** Where the server listens whenever it runs. Starts nothing. */
  follow(): PrivateRedis {
    const close = (): Promise<void> => Promise.resolve();
    const socket = join(this.#folder, SOCKET);
    // ioredis would read a "?" as the start of options.
    if (Buffer.byteLength(socket) <= MAX_SOCKET_PATH && !socket.includes('?')) {
      return { socket, close };
    }
    const shortcut = mkdtempSync('/tmp/cronledger-');
    process.once('exit', () => {
      rmSync(shortcut, { recursive: true, force: true });
    });
    symlinkSync(this.#folder, join(shortcut, 'redis'));
    return { socket: join(shortcut, 'redis', SOCKET), close };
  }

  async #start({ socket }: PrivateRedis): Promise<PrivateRedis> {
    const trimmedBytes = await trimUnfinishedWrite(this.#folder);
    const server = await ServerProcess.start(this.#folder, SETTINGS);
    return { socket, server, trimmedBytes, close: () => server.stop() };
  }

  async #lock(): Promise<() => Promise<void>> {
    const { lock } = await import('proper-lockfile');
    try {
      const unlock = await lock(this.#folder, {
        stale: 5 * SECOND,
        retries: { retries: 200, factor: 1, minTimeout: 100 },
        // A holder frozen for that long is still guarded by its server's socket.
        onCompromised: () => undefined,
      });
      return () => unlock().catch(() => undefined);
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === 'ELOCKED' ? this.#inUse() : error;
    }
  }

  #inUse(): CronledgerError {
    return new CronledgerError(
      'DataDirInUse',
      `another cronledger process is using ${this.path}; stop it, or pass another --data-dir`,
    );
  }
}

async function answers(socket: string): Promise<boolean> {
  const probe = connect(socket);
  try {
    await once(probe, 'connect');
    return true;
  } catch (error) {
    // Any other failure, such as a full backlog, leaves it open whether a server is there.
    return !['ENOENT', 'ECONNREFUSED'].includes((error as NodeJS.ErrnoException).code ?? '');
  } finally {
    probe.destroy();
  }
}
