import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { InputError, type Logger, messageOf, SECOND } from '#core';
import type { ScheduleFiles } from '#formats';

// Polled, as events miss a swapped symlink, a renamed folder and a network mount.
const POLL_MS = 250;

// The first half of a file can be a valid file. So a reload that would remove something, or whose
// last line has no end, waits this long for the rest.
const DOUBT_MS = 3 * SECOND;

/** Reloads `run`'s files when they have changed and come to rest, or on SIGHUP. */
export class Watcher {
  #signalled = false;

  /** `current` is what has been applied. */
  constructor(
    private readonly paths: string[],
    private readonly read: () => Promise<ScheduleFiles>,
    private current: ScheduleFiles,
  ) {}

  readonly reload = (): void => {
    this.#signalled = true;
  };

  async watch(
    apply: (files: ScheduleFiles) => Promise<void>,
    logger: Logger,
    stop: AbortSignal,
  ): Promise<void> {
    // Unknown at first, as the files may have changed since they were read.
    let handled: string | undefined;
    let seen = { stamp: await this.#stamp(), at: performance.now() };
    let notBefore = 0;

    while (await sleep(POLL_MS, true, { signal: stop }).catch(() => false)) {
      const [stamp, forced, now] = [await this.#stamp(), this.#signalled, performance.now()];
      const moved = stamp !== seen.stamp;
      if (moved) [seen, notBefore] = [{ stamp, at: now }, 0];
      if (!forced && (moved || stamp === handled || now < notBefore)) continue;
      this.#signalled = false;
      try {
        const files = await this.read();
        if ((await this.#stamp()) !== stamp) continue;
        this.#refuseEmptied(files);
        notBefore = seen.at + DOUBT_MS;
        if (!forced && now < notBefore && this.#inDoubt(files)) continue;
        if (forced || handled !== undefined || !isDeepStrictEqual(files.files, this.current.files))
          await apply(files);
        this.current = files;
        handled = stamp;
      } catch (error) {
        logger.error(
          {},
          `not reloaded, so the last good schedules keep running: ${messageOf(error)}`,
        );
        // Anything else, such as Redis being away, is tried again.
        handled = error instanceof InputError ? stamp : undefined;
        notBefore = performance.now() + SECOND;
      }
    }
  }

  #refuseEmptied({ seen, notices }: ScheduleFiles): void {
    const emptied = notices.find(
      ({ file = '', message }) =>
        this.current.seen.get(file) && !seen.get(file) && /schedule.*left out$/.test(message),
    );
    if (emptied)
      throw new InputError([
        { ...emptied, message: 'this no longer holds a schedule; mend it, or delete it' },
      ]);
  }

  #inDoubt(next: ScheduleFiles): boolean {
    const names = ({ files }: ScheduleFiles): string[] =>
      files.flatMap(({ schedules, calendarsAndWindows }) => [
        ...schedules.keys(),
        ...calendarsAndWindows.keys(),
      ]);
    const kept = new Set(names(next));
    const cutShort = next.unended.some((path) => !this.current.unended.includes(path));
    return cutShort || names(this.current).some((name) => !kept.has(name));
  }

  async #stamp(): Promise<string> {
    const { findFiles } = await import('#formats');
    const listed = await findFiles(this.paths).catch(() => ({ found: [] }));
    const paths = new Set([...listed.found.map(({ path }) => path), ...this.current.includes]);
    const stamps = [...paths].map(async (path) => {
      const { ino, size, mtimeMs, ctimeMs } = await stat(path).catch((): Partial<Stats> => ({}));
      return [path, ino, size, mtimeMs, ctimeMs];
    });
    return JSON.stringify(await Promise.all(stamps));
  }
}
