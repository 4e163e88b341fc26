import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { type InputError, invalid, messageOf } from '#core';

const MAX_FILE_BYTES = 20_000_000;

const READ_FAILURES: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'this is a folder',
  EACCES: 'no permission to read this file',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'this is not UTF-8 text; save it as UTF-8',
};

export async function readText(from: string | Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of typeof from === 'string' ? createReadStream(from) : from) {
      size += (chunk as Buffer).length;
      if (size > MAX_FILE_BYTES) break;
      chunks.push(chunk as Buffer);
    }
    if (size <= MAX_FILE_BYTES)
      return new TextDecoder('utf-8', { fatal: true })
        .decode(Buffer.concat(chunks))
        .replace(/\r\n?/g, '\n');
  } catch (error) {
    throw readFailure(error);
  }
  throw invalid('a file is at most 20 MB; split it');
}

export function readFailure(error: unknown): InputError {
  const { code = '' } = error as NodeJS.ErrnoException;
  return invalid(READ_FAILURES[code] ?? `cannot be read: ${messageOf(error)}`);
}
