import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { invalid, messageOf } from '#core';

const MAX_FILE_BYTES = 20 * 1024 * 1024;

const READ_FAILURES: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'this is a folder; name the files in it',
  EACCES: 'no permission to read this file',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'this is not UTF-8 text; save it as UTF-8',
};

export async function readText(path: string): Promise<string> {
  try {
    const bytes = await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
    if (bytes.length <= MAX_FILE_BYTES)
      return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    throw invalid(READ_FAILURES[code] ?? `cannot be read: ${messageOf(error)}`);
  }
  throw invalid('a file is at most 20 MiB; split it');
}
