import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { type InputError, invalid, messageOf } from '#core';

const MAX_FILE_BYTES = 20_000_000;

const READ_FAILURES: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'this is a folder',
  EACCES: 'no permission to read this file',
};

export const NOT_TEXT = 'this is not UTF-8 text; save it as UTF-8';
export const DAMAGED = 'this line has a character that is not UTF-8; save the file as UTF-8';

export interface Decoded {
  text: string;
  /** Whether any byte was not UTF-8. */
  isDamaged: boolean;
}

/** Whether text has the mark that the decoder leaves for a byte that it cannot read. */
export function isDamaged(text: string): boolean {
  return text.includes('\uFFFD');
}

/** A stray byte matters only in a value that is used, so decoding goes on past it. */
export async function readText(from: string | Readable): Promise<Decoded> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of typeof from === 'string' ? createReadStream(from) : from) {
      size += (chunk as Buffer).length;
      if (size > MAX_FILE_BYTES) break;
      chunks.push(chunk as Buffer);
    }
  } catch (error) {
    throw readFailure(error);
  }
  if (size > MAX_FILE_BYTES) throw invalid('a file is at most 20 MB; split it');
  const bytes = Buffer.concat(chunks);
  const text = new TextDecoder().decode(bytes);
  if (text.includes('\0')) throw invalid(NOT_TEXT);
  return { text: text.replace(/\r\n?/g, '\n'), isDamaged: !isUtf8(bytes) };
}

export function readFailure(error: unknown): InputError {
  const { code = '' } = error as NodeJS.ErrnoException;
  return invalid(READ_FAILURES[code] ?? `cannot be read: ${messageOf(error)}`);
}
