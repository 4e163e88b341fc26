import { createHash, randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { VERSION } from '../version.js';

interface Stored {
  /** The hash of each file that the compiler read, or null where it found none. */
  inputs: Record<string, string | null>;
  outputs: Record<string, string>;
}

/**
 * What was compiled for one module and its imports, kept on disk so that a child process need not
 * load the compiler. One file's types can change another's output, so any change discards it all.
 */
export class CompileCache {
  readonly #file: string | undefined;
  readonly #stored: Stored;
  #changed = false;

  constructor(module: string) {
    const folder = privateFolder();
    this.#file = folder && join(folder, `${hash(`${VERSION} ${module}`)}.json`);
    this.#stored = readCurrent(this.#file) ?? { inputs: {}, outputs: {} };
  }

  /** Reads a file on which the output depends. */
  readonly read = (path: string): string | undefined => {
    const text = readText(path);
    this.#stored.inputs[path] = hashOrNull(text);
    return text;
  };

  get(path: string, variant: unknown, compile: () => string): string {
    return (this.#stored.outputs[hash(JSON.stringify([path, variant]))] ??= this.#add(
      path,
      compile,
    ));
  }

  save(): void {
    if (!this.#file || !this.#changed) return;
    const draft = `${this.#file}.${randomUUID()}`;
    try {
      writeFileSync(draft, JSON.stringify(this.#stored));
      renameSync(draft, this.#file);
    } catch {
      // The next process compiles for itself.
    }
  }

  #add(path: string, compile: () => string): string {
    this.#changed = true;
    this.read(path);
    return compile();
  }
}

function readCurrent(file: string | undefined): Stored | undefined {
  try {
    const stored = JSON.parse((file && readText(file)) ?? '') as Stored;
    const inputs = Object.entries(stored.inputs);
    return inputs.every(([path, was]) => hashOrNull(readText(path)) === was) ? stored : undefined;
  } catch {
    return undefined;
  }
}

// What is in it gets executed, so nobody else may be able to write there.
function privateFolder(): string | undefined {
  const user = process.getuid?.();
  const folder = join(tmpdir(), `cronledger-compiled-${user ?? 'user'}`);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = lstatSync(folder);
    return user === undefined || (uid === user && (mode & 0o077) === 0) ? folder : undefined;
  } catch {
    return undefined;
  }
}

function readText(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

function hashOrNull(text: string | undefined): string | null {
  return text === undefined ? null : hash(text);
}

function hash(text: string): string {
  return createHash('sha256').update(text).digest('base64url');
}
