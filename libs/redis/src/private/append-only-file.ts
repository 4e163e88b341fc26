import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';

// Redis 7 and Valkey list their files in a manifest. Redis 6.2 has the one file.
const FOLDER = 'appendonlydir';
const MANIFEST = 'appendonly.aof.manifest';
const SINGLE_FILE = 'appendonly.aof';

// The single file may begin with a snapshot, which ends with this byte and a checksum.
const SNAPSHOT = { start: 'REDIS', end: 0xff, checksumBytes: 8 };
const FIRST_COMMAND = '*2\r\n$6\r\nSELECT\r\n';

const byteOf = (character: string): number => character.charCodeAt(0);
const [ARRAY, BULK, CR, LF] = [byteOf('*'), byteOf('$'), byteOf('\r'), byteOf('\n')];
const [ZERO, NINE] = [byteOf('0'), byteOf('9')];

/**
 * Removes the unfinished write that a power cut leaves at the end of the append-only file, and
 * resolves to its size in bytes. No server may be using the folder.
 *
 * A script's writes are logged between MULTI and EXEC. Redis itself removes only the last, partial
 * command, and appends after the others, so that the next EXEC in the file commits half a script.
 * redis-check-aof does remove them, but also everything after damage in the middle of the file.
 */
export async function trimUnfinishedWrite(folder: string): Promise<number> {
  const path = await newestFileIn(folder);
  const log = await readFile(path).catch(unlessMissing);
  const length = log && finishedLengthOf(log);
  if (!log || length === undefined || length === log.length) return 0;
  const file = await open(path, 'r+');
  try {
    await file.truncate(length);
    await file.sync();
  } finally {
    await file.close();
  }
  return log.length - length;
}

async function newestFileIn(folder: string): Promise<string> {
  const manifest = await readFile(join(folder, FOLDER, MANIFEST), 'utf8').catch(unlessMissing);
  const name = [...(manifest ?? '').matchAll(/^file (\S+) .*\btype i\b/gm)].at(-1)?.[1];
  return name ? join(folder, FOLDER, name) : join(folder, SINGLE_FILE);
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** Where the last finished write ends. Undefined for any damage but a cut, which is Redis's to report. */
export function finishedLengthOf(file: Buffer): number | undefined {
  // A file system may have grown the file without writing to it, which leaves zeros.
  const log = file.subarray(0, file.findLastIndex((byte) => byte !== 0) + 1);
  const start = firstCommandIn(log);
  if (start === undefined) return undefined;
  const reader = new CommandReader(log, start);
  let [finished, inTransaction] = [start, false];
  for (let name = reader.next(); name !== undefined; name = reader.next()) {
    if (name === 'MULTI' || name === 'EXEC') inTransaction = name === 'MULTI';
    if (!inTransaction) finished = reader.offset;
  }
  return reader.offset >= log.length ? finished : undefined;
}

function firstCommandIn(log: Buffer): number | undefined {
  if (log.toString('latin1', 0, SNAPSHOT.start.length) !== SNAPSHOT.start) return 0;
  for (let at = 0; (at = log.indexOf(FIRST_COMMAND, at + 1)) > 0;)
    if (log[at - SNAPSHOT.checksumBytes - 1] === SNAPSHOT.end) return at;
  return undefined;
}

/** Steps through commands in Redis's protocol, and stops at the first byte that does not belong. */
class CommandReader {
  constructor(
    private readonly log: Buffer,
    public offset: number,
  ) {}

  /** Passes one whole command, and returns its name. */
  next(): string | undefined {
    const count = this.#length(ARRAY);
    let name: string | undefined;
    for (let index = 0; index < (count ?? 0); index++) {
      const size = this.#length(BULK);
      if (size === undefined) return undefined;
      name ??= this.log.toString('latin1', this.offset, this.offset + size).toUpperCase();
      this.offset += size;
      if (!this.#pass(CR) || !this.#pass(LF)) return undefined;
    }
    return name;
  }

  #length(mark: number): number | undefined {
    if (!this.#pass(mark)) return undefined;
    let length = 0;
    for (let byte; (byte = this.log[this.offset] ?? 0) >= ZERO && byte <= NINE; this.offset++)
      length = 10 * length + byte - ZERO;
    return this.#pass(CR) && this.#pass(LF) ? length : undefined;
  }

  #pass(byte: number): boolean {
    const found = this.log[this.offset] === byte;
    if (found) this.offset++;
    return found;
  }
}
